"""The chart of a log of scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yatzy_sim.analysis.scores.standings import PlayerScores, ScoreReview
from yatzy_sim.report import canvas, layout
from yatzy_sim.report.style import DIVERGING, LOOKS, house_style
from yatzy_sim.support.arguments import shared_arguments
from yatzy_sim.support.errors import check_type
from yatzy_sim.support.text import counted

_PLAYERS_DRAWN, _BOXES_DRAWN = 12, 20


@shared_arguments
def plot_scores(review: ScoreReview, *, title: str | None = None, caption: bool = True) -> Figure:
    """Draw each player's mean score and, if the boxes are known, where each falls short.

    Args:
        review: What `review` returned for a log of scores.

    Raises:
        InputError: `review` is no `ScoreReview`.
    """
    check_type(
        review, ScoreReview, "review", "a ScoreReview, as `review` returns it for a CSV file"
    )
    played = [player for player in review.players if player.games]
    players = played[:_PLAYERS_DRAWN]
    with_boxes = [player for player in players if player.by_box]
    notes = [f"{review.setting}.", "Markers are means. Error bars and ± are 95% intervals."]
    notes += ["With few games, the figure for a box varies widely."] * bool(with_boxes)
    if len(played) > len(players):
        notes[0] += f" These are the best {len(players)} of {len(played)} players."
    with house_style():
        means, *boxes = layout.new_panels(*[[1]] * (1 + bool(with_boxes)))
        heights = {means: _draw_means(means, review, players)}
        heights |= {ax: _draw_boxes(ax, review, with_boxes) for ax in boxes}
        layout.finish(heights, "Who scores most", notes, title, caption)
    return layout.figure_of(means)


def _draw_means(ax: Axes, review: ScoreReview, players: list[PlayerScores]) -> float:
    if not players:
        ax.text(0, 0.5, "No card of the log counts.", transform=ax.transAxes)
        ax.set_axis_off()
        return 3
    for row, player in enumerate(players):
        canvas.draw_mean(ax, row, player.mean or 0, player.ci95, LOOKS[row % len(LOOKS)])
    if review.best_mean is not None:
        canvas.mark_value(ax, review.best_mean, f"{review.best_play} {review.best_mean:.1f}")
    names = [f"{player.name} ({counted(player.games, 'game')})" for player in players]
    canvas.name_rows(ax, names, range(len(players)))
    ax.grid(True, axis="y")
    ax.set(xlabel="Mean score (points)", ylabel="Player", ylim=(len(players) - 0.4, -0.6))
    return 3.4 * len(players) + 1


def _draw_boxes(ax: Axes, review: ScoreReview, players: list[PlayerScores]) -> float:
    sources = list(players[0].by_box or {})
    points = np.array([list((player.by_box or {}).values()) for player in players]).T
    rows = np.sort(np.argsort(-points.mean(axis=1), kind="stable")[:_BOXES_DRAWN])
    gaps, reach = -points[rows], abs(points).max() or 1
    mesh = canvas.heat_map(ax, gaps, cmap=DIVERGING, vmin=-reach, vmax=reach)
    canvas.name_rows(ax, [review.label(sources[row]) for row in rows], np.arange(len(rows)) + 0.5)
    canvas.name_columns(ax, [player.name for player in players], 0.5)
    which = "" if len(rows) == len(sources) else f", in the {len(rows)} boxes that lose most"
    ax.set_title(f"Points a game against {review.best_play}{which}", weight="bold")
    ax.set(xlabel="Player", ylabel="Box")
    canvas.fill_cells(ax, mesh, gaps, lambda gap: f"{gap:+z.1f}".replace("-", "\N{MINUS SIGN}"))
    return 1.8 * len(rows)
