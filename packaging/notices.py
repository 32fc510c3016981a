"""The licences of all that a binary holds besides our own code. Needs cargo, and the crates that a build has fetched."""

import json
import platform
import subprocess
import sys
from pathlib import Path
from typing import Any

LGPL = Path("/usr/share/common-licenses/LGPL-2.1")
RULE = "\n" + "=" * 79 + "\n"

GLIBC = """The GNU C Library {version}
Copyright (C) Free Software Foundation, Inc. and others

This binary is linked statically to the GNU C Library, which is under the GNU Lesser General Public License, version 2.1
or later. Its source is at https://sourceware.org/glibc/. To use another copy of the library, build rtk-like from its
source against that copy. With RTK_LIKE_DYNAMIC=1, such a build loads the system's own.

"""


def linked_crates(root: Path, target: str) -> list[dict[str, Any]]:
    command = ["cargo", "metadata", "--format-version=1", "--filter-platform", target]
    metadata = json.loads(subprocess.check_output(command, cwd=root))
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    reached: set[str] = set()
    waiting = [metadata["resolve"]["root"]]
    while waiting:
        for dependency in nodes[waiting.pop()]["deps"]:
            # Those for tests and for the build script have a kind.
            is_linked = any(use["kind"] is None for use in dependency["dep_kinds"])
            if is_linked and dependency["pkg"] not in reached:
                reached.add(dependency["pkg"])
                waiting.append(dependency["pkg"])
    return [crate for crate in metadata["packages"] if crate["id"] in reached]


def notices(root: Path, target: str) -> str:
    """Each text stands once, under the crates that have it."""
    holders: dict[str, list[str]] = {}
    for crate in linked_crates(root, target):
        files = sorted(Path(crate["manifest_path"]).parent.iterdir())
        licences = [file for file in files if file.name.upper().startswith(("LICEN", "COPY", "UNLICENSE", "NOTICE"))]
        texts = [file.read_text(encoding="utf-8", errors="replace") for file in licences if file.is_file()]
        for text in texts or [f"By {', '.join(crate['authors'])}. Its package holds no text of the licence.\n"]:
            holders.setdefault(text, []).append(f"{crate['name']} {crate['version']} ({crate['license']})")
    sections = ["Besides its own code, rtk-like holds Rust's standard library (MIT OR Apache-2.0) and the following.\n"]
    if "-linux-gnu" in target:
        if not LGPL.is_file():
            sys.exit(f"pack.py: {LGPL} is missing; pack a Linux binary on Debian or Ubuntu")
        sections.append(GLIBC.format(version=platform.libc_ver()[1]) + LGPL.read_text(encoding="utf-8"))
    sections += ["\n".join(names) + "\n\n" + text for text, names in holders.items()]
    return RULE.join(sections)
