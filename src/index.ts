export { LocatedError, type SourceLocation } from "./support/located-error.ts";
