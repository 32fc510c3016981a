// Puts the native binary in the launcher's place, so that no command has to wait for Node to start.
//
// This runs as `preinstall` because npm writes its Windows shims before `postinstall`, and a shim made for the launcher
// would hand the binary to Node. Windows also needs the `.exe`, and `bin` has one name for all platforms.

const fs = require("node:fs");
const path = require("node:path");
const { nativeBinary } = require("./native.js");

const binary = nativeBinary();
const launcher = path.join(__dirname, "rtk-like.exe");
const staged = `${launcher}.new`;

fs.rmSync(staged, { force: true });
if (process.platform === "win32") {
  // A symbolic link needs a privilege there.
  fs.copyFileSync(binary, staged);
} else {
  // A copy would find itself named rtk-like.exe, and could write that name into hooks.
  fs.symlinkSync(path.relative(__dirname, binary), staged);
}
// Renamed over it, since the launcher may be a hard link into the package manager's store.
fs.renameSync(staged, launcher);
