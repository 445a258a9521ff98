"""`report.html`: one page that holds everything it shows."""

import base64
import os
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from yatzy_sim.bots.parameters import show
from yatzy_sim.report.catalogue import CHARTS, Chart
from yatzy_sim.report.entrants import shown_entrants
from yatzy_sim.report.files import save_chart
from yatzy_sim.report.style import look
from yatzy_sim.runs.leaderboard import leaderboard, player_names
from yatzy_sim.runs.run import Run, load_run
from yatzy_sim.support.files import atomic_file, writing_to
from yatzy_sim.support.text_tables import Section, TextTable

_MOST_ROWS = 256  # every entrant, but not the 32,640 pairs of that many


def write_report(run: Run | str | os.PathLike[str]) -> Path:
    """Write a run's charts and its `report.html` into its folder.

    Args:
        run: A run, or its folder.

    Returns:
        The path of the page.

    Raises:
        InputError: The run is damaged or has no games, or its folder cannot be written.
    """
    run = run if isinstance(run, Run) else load_run(run)
    bots = _bots(run)
    setting, *sections = leaderboard(run.manifest, run.standings)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = files("yatzy_sim.report").joinpath("page.html.jinja").read_text("utf-8")
    page = environment.from_string(template).render(
        kind=run.manifest.command_name,
        setting=setting,
        shortfall=run.shortfall(),
        sections=[part for section in sections for part in _cut_short(section)],
        charts=[_picture(run, chart) for chart in CHARTS if chart.suits(run)],
        bots=bots,
        manifest=run.manifest,
    )
    path = run.path / "report.html"
    with writing_to(path), atomic_file(path) as file:
        file.write(page.encode(errors="replace"))
    return path


def _cut_short(section: Section) -> list[Section]:
    if not isinstance(section, TextTable) or len(section.rows) <= _MOST_ROWS:
        return [section]
    note = f"These are the first {_MOST_ROWS} of {len(section.rows):,} pairs; run.pairs() has all."
    return [replace(section, rows=section.rows[:_MOST_ROWS]), note]


def _picture(run: Run, chart: Chart) -> dict[str, str]:
    svg = save_chart(chart.plot(run), run.path, chart.name).with_suffix(".svg")
    data = base64.b64encode(svg.read_bytes()).decode()
    return {"name": chart.name, "reading": chart.reading, "data": data}


def _bots(run: Run) -> list[dict[str, str]]:
    colours = {bot.place: look(bot.look).colour for bot in shown_entrants(run)}
    names = player_names(run.manifest)
    return [
        {
            "name": names[place],
            "colour": colours.get(place, "transparent"),
            "summary": record.summary,
            "parameters": ", ".join(
                f"{key}={show(value)}" for key, value in record.parameters.items()
            ),
        }
        for place, record in enumerate(run.manifest.strategies)
    ]
