"""Installs the real clients from npm or PyPI and runs one scripted session with one of them."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSIONS = json.loads((HERE / "package.json").read_text())["dependencies"]
# Not under HOME or the checkout: a root user's rig runs some clients as `nobody`, who must be able to read them.
FOLDER = Path(os.environ.get("E2E_CLIENTS", f"/var/tmp/rtk-like-e2e-{os.getuid()}"))

# name for `init`: driver, npm package or PyPI requirement, the executable inside node_modules or its environment
CLIENTS = {
    "claude": ("claude_code", "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude"),
    "codex": ("codex", "@openai/codex", "@openai/codex-linux-*/vendor/*/bin/codex"),
    "gemini": ("gemini_cli", "@google/gemini-cli", ".bin/gemini"),
    "hermes": ("hermes", "hermes-agent==0.19.0", "bin/hermes"),
    "kilo": ("kilo", "@kilocode/cli", "@kilocode/cli-linux-*/bin/kilo"),
    "kimi": ("kimi_code", "@moonshot-ai/kimi-code", ".bin/kimi"),
    "vibe": ("vibe", "mistral-vibe==3.0.2", "bin/vibe"),
    "copilot": ("copilot_cli", "@github/copilot", "@github/copilot-linux-*/copilot"),
    "opencode": ("opencode", "opencode-ai", "opencode-linux-*/bin/opencode"),
    "openclaw": ("openclaw", "openclaw", ".bin/openclaw"),
    "pi": ("pi", "@earendil-works/pi-coding-agent", ".bin/pi"),
    "vscode": ("vscode", "code-server", "code-server"),
    "vscode-user": (None, "playwright-core", "playwright-core"),
    "qwen": ("qwen_code", "@qwen-code/qwen-code", ".bin/qwen"),
    "droid": ("droid", "@factory/cli-linux-x64", "@factory/cli-linux-x64/bin/droid"),
    "cline": ("cline_cli", "cline", "@cline/cli-linux-*/bin/cline"),
}


def from_pypi(requirement, executable):
    """Each gets an environment of its own, since they pin different versions of the same libraries."""
    folder = FOLDER / requirement.replace("==", "-")
    if not (folder / executable).exists():
        subprocess.run(["python3.12", "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", requirement], check=True)
    return folder / executable


@functools.cache
def client(host):
    _, package, executable = CLIENTS[host]
    if "==" in package:
        return from_pypi(package, executable)
    modules = FOLDER / "node_modules"
    manifest = modules / package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_text())["version"] != VERSIONS[package]:
        FOLDER.mkdir(parents=True, exist_ok=True)
        flags = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"]
        subprocess.run(["npm", "install", *flags, "--prefix", FOLDER, f"{package}@{VERSIONS[package]}"], check=True)
    return min(modules.glob(executable), key=lambda path: len(str(path)))


def powershell():
    """The rig's flags that put PowerShell from conda-forge on PATH; None without micromamba."""
    folder = FOLDER / "powershell"
    if not (folder / "bin/pwsh").exists():
        if not shutil.which("micromamba"):
            return None
        flags = ["--quiet", "--yes", "--prefix", folder, "--channel", "conda-forge"]
        subprocess.run(["micromamba", "create", *flags, "powershell=7"], check=True)
    return ["--path", f"{folder}/bin", "--env", f"DOTNET_ROOT={folder}/lib/dotnet"]


@functools.cache
def product():
    """A folder that holds only the binary under test. It goes when the process ends."""
    folder = tempfile.TemporaryDirectory(prefix="rtk-like-e2e-bin", dir="/var/tmp")
    os.chmod(folder.name, 0o755)
    shutil.copy(os.environ.get("E2E_BINARY", HERE.parent.parent / "target/release/rtk-like"), f"{folder.name}/rtk-like")
    return folder


@dataclass
class Session:
    received: list  # what the model got for each command
    prompted: list  # whether the user was asked about each; None where the driver cannot tell
    requests: str  # everything that was sent to the model
    ledger: list
    report: dict


def step(tool, **arguments):
    """A call of any tool, for the drivers that are built on chat.py."""
    return json.dumps({"_tool": tool, **arguments})


def run(host, commands, setup, flags=(), finishes=True):
    """`setup` is a shell script that runs in the project first. A command may be a step, as mock_model.py has them."""
    node = Path(shutil.which("node")).resolve().parent
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(scratch, "kept")
        if any(isinstance(command, dict) for command in commands):
            Path(scratch, "steps.json").write_text(json.dumps(commands))
            commands = ["--steps", f"{scratch}/steps.json"]
        driver = [sys.executable, "-B", HERE / "rig" / f"{CLIENTS[host][0]}.py", "--client", client(host)]
        options = [
            "--path",
            product().name,
            "--path",
            node,
            "--path",
            FOLDER / "node_modules/.bin",
            "--keep",
            kept,
            "--timeout",
            "300",
        ]
        done = subprocess.run(
            [*driver, *options, "--setup", f"set -e\n{setup}", *flags, *commands],
            capture_output=True,
            text=True,
            check=False,
        )
        ended = f"{host}: the session did not finish\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        assert done.returncode == 0 or (done.stdout and not finishes), ended
        report = json.loads(done.stdout)
        steps = report.get("steps") or report["results"]
        lines = [
            line for file in kept.glob("home/.local/state/rtk-like/ledger/*") for line in file.read_text().splitlines()
        ]
        return Session(
            received=[text if isinstance(text := step["model_received"], str) else json.dumps(text) for step in steps],
            prompted=[bool(step["prompt"]) if "prompt" in step else None for step in steps],
            requests=(kept / "requests.json").read_text(),
            ledger=[json.loads(line) for line in lines],
            report=report,
        )
