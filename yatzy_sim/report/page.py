"""`report.html`: one page that holds everything it shows."""

import base64
import os
from dataclasses import replace
from pathlib import Path

from yatzy_sim.bots.parameters import show
from yatzy_sim.report.catalogue import CHARTS, Chart
from yatzy_sim.report.entrants import shown_entrants
from yatzy_sim.report.files import save_chart
from yatzy_sim.report.style import look
from yatzy_sim.report.templates import write_page
from yatzy_sim.runs.leaderboard import is_league, leaderboard, pair_table, player_names
from yatzy_sim.runs.run import Run, load_run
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
    # With failures to show, a page is worth having although there is nothing to draw.
    charts = CHARTS if run.reader.games or not run.failures else ()
    colours = {bot.place: look(bot.look).colour for bot in (shown_entrants(run) if charts else ())}
    setting, *sections = leaderboard(run.manifest, run.standings)
    if is_league(run.manifest, run.standings):
        sections.append(pair_table(run.manifest, run.standings))
    return write_page(
        run.path / "report.html",
        "page",
        kind=run.manifest.command_name,
        setting=setting,
        shortfall=run.shortfall(),
        sections=[part for section in sections for part in _cut_short(section)],
        charts=[_picture(run, chart) for chart in charts if chart.suits(run)],
        bots=_bots(run, colours),
        manifest=run.manifest,
    )


def _cut_short(section: Section) -> list[Section]:
    if not isinstance(section, TextTable) or len(section.rows) <= _MOST_ROWS:
        return [section]
    note = f"These are the first {_MOST_ROWS} of {len(section.rows):,} pairs; run.pairs() has all."
    return [replace(section, rows=section.rows[:_MOST_ROWS]), note]


def _picture(run: Run, chart: Chart) -> dict[str, str]:
    svg = save_chart(chart.plot(run), run.path, chart.name).with_suffix(".svg")
    data = base64.b64encode(svg.read_bytes()).decode()
    return {"name": chart.name, "reading": chart.reading, "data": data}


def _bots(run: Run, colours: dict[int, str]) -> list[dict[str, str]]:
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
