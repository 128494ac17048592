// CommonJS gets the library and the plugins too.
import { kernel } from "loopwright";
import vite from "loopwright/vite";
import webpack from "loopwright/webpack";

const double = kernel((x: number) => 2 * x, { strict: true });
if (double(2) !== 4 || vite({ record: "kernels.json" }).name !== "loopwright" || typeof webpack().apply !== "function")
  throw new Error("CommonJS does not get what ES modules do");
