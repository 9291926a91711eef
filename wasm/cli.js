#!/usr/bin/env node
// The package's `fencepost` command. It runs the native executable that `cargo xtask dist` adds for each platform.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";

const EXIT_INVALID_INPUT = 2;
/** A shell reports this plus the signal's number for a process that a signal terminated. */
const SIGNAL_EXIT_BASE = 128;

const platform = `${process.platform}-${process.arch}`;
const executable = join(import.meta.dirname, "native", platform, process.platform === "win32" ? "fencepost.exe" : "fencepost");

if (!existsSync(executable)) {
  console.error(`error: this package has no executable for ${platform}; build one with \`cargo install --path cli\``);
  process.exit(EXIT_INVALID_INPUT);
}
// The terminal sends Ctrl-C to the executable too, which then writes its partial results.
process.on("SIGINT", () => {});
const { error, signal, status } = spawnSync(executable, process.argv.slice(2), { stdio: "inherit" });
if (error) {
  console.error(`error: can't start ${executable}: ${error.message}`);
  process.exit(EXIT_INVALID_INPUT);
}
process.exit(signal ? SIGNAL_EXIT_BASE + constants.signals[signal] : status);
