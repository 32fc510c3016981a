"""Isolation and command-line plumbing shared by the host drivers (Linux only).

`isolate()` restarts the driver with an empty environment in new network and PID
namespaces: only loopback exists, and every process left over dies with the driver.
`Workspace` is the throw-away HOME and project in which a client runs. When the driver
is started as root, the client runs as `nobody`, so it and the hook must be world-readable.
"""

import argparse
import ctypes
import fcntl
import json
import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
NOBODY = 65534
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL = 47, 4


def isolate():
    """Return only once this process is PID 1 in a loopback-only namespace."""
    if os.environ.get("RIG_ISOLATED") != "1":
        unshare = shutil.which("unshare") or sys.exit("rig: util-linux `unshare` is required")
        flags = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        if os.geteuid() != 0:
            flags += ["--user", "--map-current-user", "--keep-caps"]
        env = {"RIG_ISOLATED": "1", "PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
        os.execve(unshare, [unshare, *flags, sys.executable, "-B", *sys.argv], env)
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"] or os.getpid() != 1:
        sys.exit(f"rig: not isolated (interfaces: {interfaces}); refusing to run a client")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)


def argument_parser(doc):
    """The options that every driver understands."""
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("commands", nargs="*", metavar="COMMAND", help="shell commands the mock model asks for")
    add("--client", required=True, type=os.path.abspath, help="the client's executable")
    add("--home", help="prepared HOME; it is copied, never changed")
    add("--project", help="prepared project directory, copied (default: an empty git repository)")
    add("--setup", help="shell command run in the project first, e.g. an installer")
    add("--path", action="append", default=[], type=os.path.abspath, help="prepend to PATH")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="set for the client")
    add("--steps", help="JSON file with further steps (format: see mock_model.py)")
    add("--then", action="append", default=[], metavar="PROMPT", help="a later user prompt")
    add(
        "--on-prompt",
        choices=["allow", "deny"],
        default="deny",
        help="the user's answer to permission prompts (default: %(default)s)",
    )
    add("--keep", help="new directory that receives the final HOME and the model requests")
    add("--timeout", type=float, default=120, help="seconds (default: %(default)s)")
    return parser


def load_steps(args):
    steps = [{"command": command} for command in args.commands]
    return steps + (json.loads(Path(args.steps).read_text()) if args.steps else [])


def merge(base, extra):
    """Merge JSON objects in place; lists are concatenated."""
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merge(base[key], value)
        elif isinstance(value, list) and isinstance(base.get(key), list):
            base[key] = base[key] + value
        else:
            base[key] = value
    return base


class Workspace:
    """A throw-away HOME with a project in it, and the only environment a client gets."""

    def __init__(self, args):
        self.args = args
        # Not under /tmp: client sandboxes leave /tmp writable, which a real HOME is not.
        self.root = Path(tempfile.mkdtemp(prefix="rig", dir="/var/tmp"))
        self.home = self.root / "dev"
        self.project = self.home / "project"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": ":".join([*args.path, SYSTEM_PATH]),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            **dict(pair.split("=", 1) for pair in args.env),
        }

    def __enter__(self):
        for source, target in (self.args.home, self.home), (self.args.project, self.project):
            if source:
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        for directory in self.project, self.root / "tmp":
            directory.mkdir(parents=True, exist_ok=True)
        with open(self.home / ".profile", "a") as profile:  # /etc/profile may reset PATH
            print(f"\nexport PATH={shlex.quote(self.env['PATH'])}", file=profile)
        if not self.args.project:
            self.run(["git", "init", "--quiet", "--initial-branch=main"])
        if self.args.setup:
            self.run(["/bin/sh", "-c", self.args.setup])
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.root, ignore_errors=True)

    def spawn(self, argv, **options):
        if os.geteuid() == 0:
            for path in [self.root, *self.root.rglob("*")]:
                os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        return subprocess.Popen(argv, cwd=self.project, env=self.env, text=True, **options)

    def run(self, argv):
        process = self.spawn(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        output = process.communicate(timeout=self.args.timeout)[0]
        if process.returncode:
            sys.exit(f"rig: {shlex.join(argv)} exited with {process.returncode}\n{output}")
        return output.strip()

    def update_json(self, relative, extra):
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        current = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(merge(current, extra), indent=2))

    def report(self, model, **fields):
        """Print the result as JSON and exit: 0 if every step got a result, otherwise 1."""
        if self.args.keep:
            shutil.copytree(
                self.home, Path(self.args.keep, "home"), symlinks=True, ignore=shutil.ignore_patterns("*.sock")
            )
            Path(self.args.keep, "requests.json").write_text(json.dumps(model.requests))
        text = json.dumps(fields, indent=2).replace(str(self.home), "/home/dev")
        text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", str(self.home)), "-home-dev")
        print(text.replace(str(self.root), ""))
        sys.exit(any(step["model_received"] is None for step in fields["steps"]))
