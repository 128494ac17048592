#!/usr/bin/env node
// `loopwright rustc` in one word, for cargo's RUSTC_WRAPPER.
import { launch } from "../launch.ts";

void launch(["rustc", ...process.argv.slice(2)]);
