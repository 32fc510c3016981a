// Finds the native binary, which the package for this platform holds.

const fs = require("node:fs");
const path = require("node:path");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`rtk-like: ${message}`);
  // Not 2, which hosts take from a hook as an order to block the command.
  process.exit(1);
}

/** @param {string} file */
function readJson(file) {
  return JSON.parse(fs.readFileSync(file, "utf8"));
}

/** The binary's path. Ends the process if there is none. */
function nativeBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `rtk-like-${platform}`;
  const wanted = readJson(path.join(__dirname, "package.json")).optionalDependencies[name];
  if (!wanted) fail(`there is no binary for ${platform}; build it from source with cargo`);

  const remedy = `install ${name} ${wanted} together with rtk-like, and without --omit=optional`;
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    fail(`the package that holds the binary is missing; ${remedy}`);
  }
  const found = readJson(manifest).version;
  if (found !== wanted) fail(`the package that holds the binary has version ${found}; ${remedy}`);
  return path.join(path.dirname(manifest), process.platform === "win32" ? "rtk-like.exe" : "rtk-like");
}

module.exports = { fail, nativeBinary };
