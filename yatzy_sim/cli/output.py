"""Where a command's files go, and how its results are printed."""

import json
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import new_folder
from yatzy_sim.support.log import log

if TYPE_CHECKING:
    from yatzy_sim.runs.run import Run
    from yatzy_sim.support.text_tables import Printable

_RESULTS = Path("results")


@contextmanager
def output_folder(out: str | None, kind: str, work: str = "*.parquet") -> Iterator[Path]:
    """`out`, or a new folder under results/, which goes again if a mistake leaves it no `work`."""
    if out is not None:
        if not out.strip():
            raise InputError("--out needs the name of a folder.")
        yield Path(out)
        return
    had_results = _RESULTS.exists()
    folder = new_folder(_RESULTS, kind)
    try:
        yield folder
    except (InputError, StrategyError):
        if not any(folder.rglob(work)):
            shutil.rmtree(folder, ignore_errors=True)
            if not had_results:
                with suppress(OSError):
                    _RESULTS.rmdir()
        raise


@contextmanager
def run_folder(out: str | None, kind: str, as_json: bool) -> Iterator[Path]:
    """An `output_folder`. If a bot fails, JSON is still printed, of the run as far as it got."""
    folder = None
    try:
        with output_folder(out, kind) as folder:
            yield folder
    except StrategyError as error:
        if as_json and folder:
            print_json(_failed_run(folder, error))
        raise


def _failed_run(folder: Path, error: StrategyError) -> dict[str, Any]:
    from yatzy_sim.runs.failures import Failure
    from yatzy_sim.runs.run import load_run

    content: dict[str, Any] = {"run": None, "finished": False, "strategies": [], "failures": []}
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        content = load_run(folder).as_dict()
    if all(failure["name"] != error.name for failure in content["failures"]):
        content["failures"].append(asdict(Failure.of(error)))
    return content


def print_json(content: object) -> None:
    click.echo(json.dumps(content, indent=2, allow_nan=False))


def print_result(result: "Printable", as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        click.echo(str(result))


def print_run(run: "Run", *, as_json: bool, report: bool) -> None:
    print_result(run, as_json)
    log.info(f"\nThe run is in {run.path}")
    if report:
        from yatzy_sim.report.page import write_report

        log.info(f"The report is {write_report(run)}")
