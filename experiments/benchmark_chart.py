"""The benchmark's chart."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import seaborn as sns
from matplotlib.figure import Figure


def draw(
    sizes: Sequence[int], rates: Mapping[str, Sequence[float]], peer_rate: float, path: Path
) -> None:
    with sns.axes_style("whitegrid"), sns.color_palette("colorblind"):
        figure = Figure(figsize=(8, 4.5), layout="constrained")
        axes = figure.subplots()
        for (bot, values), marker in zip(rates.items(), "os^", strict=True):
            sns.lineplot(x=sizes, y=values, marker=marker, label=bot, ax=axes)
        axes.axhline(peer_rate, color="0.3", linestyle="--", label="yatzy-solver, optimal")
        axes.set(xscale="log", yscale="log", xlabel="Games in the run", ylabel="Games a second")
        axes.set_title("The whole command, from start-up to Parquet and leaderboard")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.0f}")
        axes.legend(loc="center right")
        figure.savefig(path, dpi=110)
