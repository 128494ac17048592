#!/usr/bin/env node
// `loopwright flang` in one word, for CMake, which takes a name with a hyphen for a cross-compiler's.
import { launch } from "../launch.ts";

void launch(["flang", ...process.argv.slice(2)]);
