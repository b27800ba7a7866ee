"""Finds and runs programs other than Mutuals."""
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import BINARY, PATIENCE, ROOT, environment

# The executable under test, then what `./dev test` put under .tools/, then the system's.
PATH = os.pathsep.join(map(str, [Path(BINARY).parent, ROOT / ".tools/conda/bin",
                                 ROOT / ".tools/debian/usr/bin", os.environ["PATH"]]))
# Seconds, for a compiler on a loaded machine.
BUILD_PATIENCE = 10 * PATIENCE


def require(name):
    """Skips the test if a program is missing."""
    if not shutil.which(name, path=PATH):
        pytest.skip(f"{name} is not on PATH or under .tools/; `./dev test` installs what it can")


def _options(env, options):
    return {"env": environment({"PATH": PATH} | (env or {})), "text": True} | options


def attempt(*words, env=None, timeout=PATIENCE, **options):
    """Runs a program to its end, whatever its outcome."""
    return subprocess.run(list(map(str, words)), capture_output=True, timeout=timeout,
                          **_options(env, options))


def output(*words, **options):
    """Runs a program that must succeed, and returns what it printed."""
    done = attempt(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(*words, env=None, **options):
    """Runs a program, and kills it and its children when the block ends."""
    with subprocess.Popen(list(map(str, words)), start_new_session=True,
                          **_options(env, options)) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
