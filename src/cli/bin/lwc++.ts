#!/usr/bin/env node
// `loopwright c++` in one word, for CMake, which takes a name with a hyphen for a cross-compiler's.
import { launch } from "../launch.ts";

void launch(["c++", ...process.argv.slice(2)]);
