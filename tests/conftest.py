import os
import socket

import pytest
from bot_files import save
from click.testing import CliRunner
from hypothesis import settings

from yatzy_sim.cli.main import commands

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own  # so a table is solved once
    os.environ["YATZY_SIM_CACHE"] = str(shared / "cache")
    os.environ.pop("YATZY_SIM_PLUGINS", None)


@pytest.fixture(autouse=True)
def _empty_working_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YATZY_SIM_DATA", str(tmp_path_factory.mktemp("data")))


@pytest.fixture
def cli():
    """Run a command in this process, and check its exit status."""

    def run(*words, status=0, typed=None):
        result = CliRunner().invoke(commands, list(map(str, words)), typed, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def write(tmp_path):
    """Write text, or the body of a function, to a file in the working folder; return its name."""

    def write_file(name, content):
        save(tmp_path / name, content)
        return name

    return write_file


@pytest.fixture
def dead_address():
    """The address of a local port that is reserved for the test, and on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{unused.getsockname()[1]}"
