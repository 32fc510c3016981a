"""Packs a built binary for release. Needs cargo, npm, and the packages in requirements.txt."""

import argparse
import json
import shutil
import struct
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import Template

from notices import notices
from packaging.version import Version

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NOTICES = "THIRD-PARTY-NOTICES"


@dataclass(frozen=True)
class Platform:
    """A Rust target in the words of npm (`os`, `cpu`) and of wheels (`tags`)."""

    os: str
    cpu: str
    tags: list[str]

    @property
    def binary_name(self) -> str:
        return "rtk-like.exe" if self.os == "win32" else "rtk-like"

    @property
    def licence(self) -> str:
        """A static binary for Linux holds the C library."""
        return f"{CRATE['license']} AND LGPL-2.1-or-later" if self.os == "linux" else str(CRATE["license"])

    @property
    def npm_name(self) -> str:
        return f"rtk-like-{self.os}-{self.cpu}"


def static_linux_tags(machine: str) -> list[str]:
    """A static binary runs whichever C library the system has."""
    return [f"{family}_{machine}" for family in ("manylinux_2_17", "manylinux2014", "musllinux_1_1")]


# The macOS versions are the oldest that rustc builds for by default.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", static_linux_tags("x86_64")),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", static_linux_tags("aarch64")),
    "x86_64-apple-darwin": Platform("darwin", "x64", ["macosx_10_12_x86_64"]),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ["macosx_11_0_arm64"]),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", ["win_amd64"]),
}


def is_static_elf(binary: Path) -> bool:
    """Whether this is a 64-bit ELF file with no segment that names a dynamic loader."""
    pt_interp = 3
    image = binary.read_bytes()
    if not image.startswith(b"\x7fELF\x02"):
        return False
    start, size, count = struct.unpack_from("<32xQ14xHH", image)
    return all(struct.unpack_from("<I", image, start + size * n)[0] != pt_interp for n in range(count))


def copy_executable(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    destination.chmod(0o755)


def pack_archive(binary: Path, target: str, stage: Path, out: Path) -> None:
    platform = PLATFORMS[target]
    folder = stage / f"rtk-like-v{CRATE['version']}-{target}"
    copy = folder / platform.binary_name
    copy_executable(binary, copy)
    for file in (ROOT / "README.md", ROOT / "LICENSE", stage / NOTICES):
        shutil.copy(file, folder)
    (folder / "rtk-like.1").write_bytes(subprocess.check_output([copy, "manual"]))
    (folder / "completions").mkdir()
    for shell in ("bash", "zsh", "fish"):
        script = subprocess.check_output([copy, "completions", shell])
        (folder / "completions" / f"rtk-like.{shell}").write_bytes(script)
    shutil.make_archive(str(out / folder.name), "zip" if platform.os == "win32" else "gztar", stage, folder.name)


def pack_wheel(binary: Path, platform: Platform, stage: Path, out: Path) -> None:
    # Python spells Cargo's 1.0.0-rc.1 as 1.0.0rc1.
    version = Version(CRATE["version"])
    folder = stage / "wheel"
    copy_executable(binary, folder / f"rtk_like-{version}.data" / "scripts" / platform.binary_name)
    info = folder / f"rtk_like-{version}.dist-info"
    (info / "licenses").mkdir(parents=True)
    for file in (ROOT / "LICENSE", stage / NOTICES):
        shutil.copy(file, info / "licenses")
    fields = CRATE | {
        "version": version,
        "license": platform.licence,
        "readme": (ROOT / "README.md").read_text(encoding="utf-8"),
        "tags": "\n".join(f"Tag: py3-none-{tag}" for tag in platform.tags),
    }
    for template in (HERE / "wheel").iterdir():
        text = Template(template.read_text(encoding="utf-8")).substitute(fields)
        (info / template.name).write_text(text, encoding="utf-8", newline="\n")
    subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", out, folder], check=True)


def npm_pack(folder: Path, manifest: dict[str, object], out: Path) -> None:
    from_crate = {key: CRATE[key] for key in ("version", "description", "license")}
    (folder / "package.json").write_text(json.dumps(from_crate | manifest, indent=2) + "\n", encoding="utf-8")
    shutil.copy(ROOT / "LICENSE", folder)
    # On Windows it is npm.cmd, which subprocess does not find by itself.
    npm = shutil.which("npm") or sys.exit("pack.py: npm is missing; install Node and try again")
    subprocess.run([npm, "pack", "--offline", "--loglevel=warn", "--pack-destination", out], cwd=folder, check=True)


def pack_npm_platform(binary: Path, platform: Platform, stage: Path, out: Path) -> None:
    folder = stage / "npm"
    copy_executable(binary, folder / platform.binary_name)
    # `preferUnplugged` has Yarn keep the binary as a file, not inside a zip.
    manifest = {"name": platform.npm_name, "os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": True}
    shutil.copy(stage / NOTICES, folder)
    npm_pack(folder, manifest | {"license": platform.licence}, out)


def pack_npm_main(stage: Path, out: Path) -> None:
    manifest = json.loads((HERE / "npm" / "main.json").read_text(encoding="utf-8"))
    manifest["optionalDependencies"] = {platform.npm_name: CRATE["version"] for platform in PLATFORMS.values()}
    copy_executable(HERE / "npm" / "launcher.js", stage / manifest["bin"]["rtk-like"])
    for file in (HERE / "npm" / "install.js", HERE / "npm" / "native.js", ROOT / "README.md"):
        shutil.copy(file, stage)
    npm_pack(stage, manifest, out)


def pack_target(binary: Path, target: str, stage: Path, out: Path) -> None:
    platform = PLATFORMS[target]
    if platform.os == "linux" and not is_static_elf(binary):
        sys.exit(f"pack.py: {binary} is not a static Linux binary, which the wheel's tags promise")
    (stage / NOTICES).write_text(notices(ROOT, target), encoding="utf-8")
    pack_archive(binary, target, stage, out)
    pack_wheel(binary, platform, stage, out)
    pack_npm_platform(binary, platform, stage, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target" / "dist", help="the default is target/dist")
    commands = parser.add_subparsers(dest="command", required=True)
    target = commands.add_parser("target", help="the archive, the wheel and the npm package of one target")
    target.add_argument("triple", choices=PLATFORMS)
    target.add_argument("binary", type=Path, help="it has to run here, since it prints its own manual and completions")
    commands.add_parser("npm", help="the main npm package, which is the same for all targets")
    arguments = parser.parse_args()

    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as stage:
        if arguments.command == "npm":
            pack_npm_main(Path(stage), out)
        else:
            pack_target(arguments.binary, arguments.triple, Path(stage), out)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"pack.py: {error}")
