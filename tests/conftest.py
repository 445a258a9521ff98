import os
import textwrap

import pytest
from bot_files import source_of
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
        text = source_of(content) if callable(content) else content
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return name

    return write_file
