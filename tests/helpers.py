"""Tools that many tests share. The shared bots are in bot_files.py."""

import ctypes
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from yatzy_sim.play.web import make_app
from yatzy_sim.support.text import shell_words

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "yatzy_sim"]

UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="Git is not installed")

# Rules whose table is too large to be built unasked, and that have no learned values.
NO_VALUES = '{"extends":"maxi","bonus":{"threshold":84,"points":50}}'

SMALL_RULES = """
dice = 3
[bonus]
threshold = 12
points = 10
[boxes]
twos = { face = 2 }
fives = { face = 5 }
pair = { needs = "2 alike" }
yatzy = { needs = "3 alike", points = 20 }
"""


def slow_case(*values):
    """A case for `parametrize` that is marked as slow."""
    return pytest.param(*values, marks=pytest.mark.slow)


def stored_rows(run):
    """A run's rows as pandas reads them, in an order that does not depend on the line-up."""
    rows = pd.read_parquet(Path(run) / "games")
    return rows.sort_values(["strategy", "game"], kind="stable", ignore_index=True)


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def run_command(*words, **options):
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def start_command(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, words)], **pipes, **options)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {seconds} s"
        time.sleep(0.02)


def link(name, target):
    with suppress(OSError):
        Path(name).symlink_to(target, Path(name).parent.joinpath(target).is_dir())
    if not Path(name).is_symlink():
        pytest.skip("Wine cannot make a symbolic link, and Windows needs a privilege for it")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


def parts_of(run):
    return sorted(Path(run).glob("games/*/*.parquet"))


def means(run):
    return run.summary()["mean"].tolist()


def run_script(path, *words, **options):
    """Run a script in a new Python, check that it succeeds, and return what it prints."""
    command = [sys.executable, str(path), *map(str, words)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def python_command(file):
    return shell_words(sys.executable, "-S", file)


def leave_a_draft(folder):
    """Have a process die while it writes a file in the folder, and return what it leaves."""
    code = """if True:
        import os, pathlib, sys
        from yatzy_sim.support.files import atomic_file
        with atomic_file(pathlib.Path(sys.argv[1], "never")):
            os._exit(0)
    """
    before = set(Path(folder).iterdir())
    subprocess.run([sys.executable, "-c", code, str(folder)], check=True)
    (draft,) = set(Path(folder).iterdir()) - before
    return draft


def page_client(offer, games):
    """A client of the page's server in this process, which puts the secret before every path."""
    app = make_app(offer, games, 80, "secret")
    serve = app.wsgi_app
    app.wsgi_app = lambda request, reply: serve(
        request | {"PATH_INFO": f"/secret{request['PATH_INFO']}"}, reply
    )
    return app.test_client()
