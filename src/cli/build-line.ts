import { VERSION_LINE } from "./version.ts";

/** A digest of the sources, which the build writes in. */
declare const LOOPWRIGHT_BUILD: string;

/** Our version, and a digest of our code: caches compare this, and two builds of one version may differ. */
export const buildLine = (): string => `${VERSION_LINE} (${LOOPWRIGHT_BUILD.slice(0, 12)})`;
