import manifest from "../../package.json" with { type: "json" };

export const VERSION_LINE = `loopwright ${manifest.version}`;
