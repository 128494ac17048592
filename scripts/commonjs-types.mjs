// TypeScript's `node16` mode lets CommonJS import only declarations that are CommonJS too. A copy in such a folder is.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

rmSync("dist/commonjs-types", { recursive: true, force: true });
cpSync("dist/types", "dist/commonjs-types", {
  recursive: true,
  filter: (path) => !/types.(cli|toolchain)$/.test(path),
});
writeFileSync("dist/commonjs-types/package.json", '{ "type": "commonjs" }\n');
// There a plugin is the whole module, and not its default export.
const plugins = "dist/commonjs-types/tools/bundlers";
for (const file of readdirSync(plugins).map((name) => `${plugins}/${name}`))
  writeFileSync(file, `${readFileSync(file, "utf8").replace("export default", "declare")}export = loopwright;\n`);
