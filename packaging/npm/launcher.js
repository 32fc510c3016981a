#!/usr/bin/env node
// The command where install scripts do not run. It is packed as rtk-like.exe; install.js says why.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { fail, nativeBinary } = require("./native.js");

/** @type {NodeJS.Signals[]} */
const SIGNALS =
  process.platform === "win32"
    ? ["SIGINT", "SIGBREAK"]
    : ["SIGINT", "SIGQUIT", "SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGPIPE"];

/**
 * A terminal sends its keys' signals to the child too, and many programs take a second Ctrl-C as "skip the clean-up".
 *
 * @param {NodeJS.Signals} signal
 */
function reachesChildAnyway(signal) {
  if (process.platform === "win32") return true;
  return (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
}

const binary = nativeBinary();
for (const signal of SIGNALS) {
  process.on(signal, () => {
    if (!reachesChildAnyway(signal)) child.kill(signal);
  });
}
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start the binary: ${error.message}`));
child.on("exit", (status, signal) => {
  if (signal === null) process.exit(status);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
  // Reached only for a signal that Node ignores.
  process.exit(128 + constants.signals[signal]);
});
