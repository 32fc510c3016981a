"""Checks that a signal sent to the rtk-like on PATH reaches the command, and that both then die of it.

A shell could not do this: it reports death by a signal as an exit status, and its background jobs ignore SIGINT.
"""

import signal
import subprocess
import sys

for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
    signal.signal(number, signal.SIG_DFL)
    command = ["rtk-like", "proxy", "sh", "-c", "echo started; exec sleep 60"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert child.stdout and child.stdout.readline() == b"started\n"
    child.send_signal(number)
    # The pipe stays open for as long as `sleep` lives.
    child.communicate(timeout=20)
    if child.returncode != -number:
        sys.exit(f"after {number.name}, rtk-like ended with {child.returncode}")
