// TypeScript's `node16` mode lets CommonJS import only declarations that are CommonJS too. A copy in such a folder is.
import { cpSync, rmSync, writeFileSync } from "node:fs";

rmSync("dist/commonjs-types", { recursive: true, force: true });
cpSync("dist/types", "dist/commonjs-types", {
  recursive: true,
  filter: (path) => !/types.(cli|toolchain)$/.test(path),
});
writeFileSync("dist/commonjs-types/package.json", '{ "type": "commonjs" }\n');
