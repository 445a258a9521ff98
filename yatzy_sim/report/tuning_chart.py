"""The chart of a tuning: how its trials and its best guess got on."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from yatzy_sim.analysis.tuning.tuning import Tuning
from yatzy_sim.report.canvas import chart, figure_of, side_legend
from yatzy_sim.report.style import ACCENT, INK, MUTED, look
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError, check_type
from yatzy_sim.support.text import counted
from yatzy_sim.support.text_tables import interval

_MOST_WHISKERS = 60


def plot_tuning(tuning: Tuning, ax: Axes | None = None) -> Figure:
    """Draw each trial's gain, the best guess as the search goes, and the result in fresh games.

    Args:
        tuning: What `tune` returned.
        ax: The axes to draw on; by default those of a new figure.

    Returns:
        The figure, which needs no display.

    Raises:
        InputError: It was stopped before its first trials.
    """
    check_type(tuning, Tuning, "tuning", "a Tuning, as `tune` returns it")
    if not tuning.generations:
        raise InputError("The search has no trials to draw.")
    trials = [trial for generation in tuning.generations for trial in generation.trials]
    gains = np.array([trial.gain for trial in trials], float)
    notes = [
        tuning.conclusion(),
        f"{tuning.rules.name}, {counted(trials[0].games, 'game')} a trial, seed {tuning.seed}. "
        "Whiskers are 95% intervals.",
    ]
    with chart(ax, "How the search went", notes, 4.6) as ax:
        ax.axhline(0, color=INK, linewidth=1)
        entries = _draw_guesses(ax, tuning)
        lowest = _lowest_shown(ax, gains)
        for shown, marker, label in (
            (gains >= lowest, "o", "one trial"),
            (gains < lowest, "v", f"a trial below {lowest:z.2g}"),
            (np.isnan(gains), "x", "the bot failed"),
        ):
            if shown.any():
                numbers, heights = 1 + np.flatnonzero(shown), np.fmax(gains[shown], lowest)
                size = 3 if marker == "o" else 5
                (dots,) = ax.plot(
                    numbers, heights, marker, color=MUTED, alpha=0.5, ms=size, zorder=1
                )
                entries.append((dots, label))
        adjusted = "Luck-adjusted gain" if tuning.luck_adjusted else "Gain"
        ax.set(xlabel="Trials", ylabel=f"{adjusted} over the bot as given (points)")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        side_legend(ax, entries)
    return figure_of(ax)


def _draw_guesses(ax: Axes, tuning: Tuning) -> list[tuple[Artist, str]]:
    guesses = [generation.guess for generation in tuning.generations]
    before = np.cumsum([0, *(len(generation.trials) for generation in tuning.generations[:-1])])
    gains, margins = np.array([(guess.gain, guess.gain_ci95) for guess in guesses], float).T
    every = -(-len(guesses) // _MOST_WHISKERS)
    line = ax.errorbar(
        before, gains, margins, errorevery=every, color=look(0).colour, linewidth=2, elinewidth=1
    )
    result = ax.errorbar(
        tuning.trials, tuning.gain, tuning.gain_ci95, fmt="*", ms=14, color=ACCENT, zorder=3
    )
    return [
        (line.lines[0], "the best guess,\non dice new to it"),
        (result.lines[0], f"the result:\n{interval(tuning.gain, tuning.gain_ci95, sign='+')}"),
    ]


def _lowest_shown(ax: Axes, gains: Floats) -> float:
    """The foot of the chart. A few dreadful trials would flatten all that is worth seeing."""
    known = gains[~np.isnan(gains)]
    low = min(ax.dataLim.y0, np.quantile(known, 0.1) if known.size else 0)
    return float(low - 0.1 * ((ax.dataLim.y1 - low) or 1))
