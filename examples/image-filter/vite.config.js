import loopwright from "loopwright/vite";

export default { plugins: [loopwright()], server: { host: "127.0.0.1" } };
