"""Write Yatzy bots, play them through millions of seeded games, and learn why they lose.

The names in `__all__` are the public API. Each is imported when it is first used, so that a
command or a bot pays only for the libraries that it needs.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yatzy_sim.support.version import VERSION

if TYPE_CHECKING:
    from yatzy_sim.analysis.advice import Move, advise
    from yatzy_sim.analysis.checker import CheckError, CheckReport, check
    from yatzy_sim.analysis.contests import match, tournament
    from yatzy_sim.analysis.exact import Distribution, exact
    from yatzy_sim.analysis.replay import Replay, replay
    from yatzy_sim.analysis.review import Review, review
    from yatzy_sim.analysis.run import Run, load_run
    from yatzy_sim.analysis.sweep import sweep
    from yatzy_sim.game.rules import Rules
    from yatzy_sim.game.rules_file import load_rules
    from yatzy_sim.plugins.solution import Solution, solve
    from yatzy_sim.plugins.strategy import BatchStrategy, Strategy
    from yatzy_sim.plugins.toolkit import (
        TurnPlan,
        best_boxes,
        best_hold,
        best_holds,
        holds,
        look_up_holds,
        outcomes,
        plan_turn,
    )
    from yatzy_sim.plugins.view import Opponent, View
    from yatzy_sim.plugins.views import Opponents, Views
    from yatzy_sim.report.card_charts import plot_boxes, plot_scratches, plot_upper_totals
    from yatzy_sim.report.page import write_report
    from yatzy_sim.report.review_chart import plot_review
    from yatzy_sim.report.score_charts import (
        plot_convergence,
        plot_distributions,
        plot_means,
        plot_score_chances,
    )
    from yatzy_sim.report.sweep_chart import plot_sweep
    from yatzy_sim.report.win_charts import plot_win_chances, plot_win_shares
    from yatzy_sim.support.arrays import Bools, Floats, Ints
    from yatzy_sim.support.errors import InputError, StrategyError

__version__ = VERSION

# In a checkout, strategies/ lies beside the package, where only an installer would look for it.
if not Path(__file__).with_name("strategies").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

__all__ = [
    "BatchStrategy",
    "Bools",
    "CheckError",
    "CheckReport",
    "Distribution",
    "Floats",
    "InputError",
    "Ints",
    "Move",
    "Opponent",
    "Opponents",
    "Replay",
    "Review",
    "Rules",
    "Run",
    "Solution",
    "Strategy",
    "StrategyError",
    "TurnPlan",
    "View",
    "Views",
    "advise",
    "best_boxes",
    "best_hold",
    "best_holds",
    "check",
    "exact",
    "holds",
    "load_rules",
    "load_run",
    "look_up_holds",
    "match",
    "outcomes",
    "plan_turn",
    "plot_boxes",
    "plot_convergence",
    "plot_distributions",
    "plot_means",
    "plot_review",
    "plot_score_chances",
    "plot_scratches",
    "plot_sweep",
    "plot_upper_totals",
    "plot_win_chances",
    "plot_win_shares",
    "replay",
    "review",
    "solve",
    "sweep",
    "tournament",
    "write_report",
]

_HOMES = {
    "analysis.advice": "Move advise",
    "analysis.checker": "CheckError CheckReport check",
    "analysis.contests": "match tournament",
    "analysis.exact": "Distribution exact",
    "analysis.replay": "Replay replay",
    "analysis.review": "Review review",
    "analysis.run": "Run load_run",
    "analysis.sweep": "sweep",
    "game.rules": "Rules",
    "game.rules_file": "load_rules",
    "plugins.solution": "Solution solve",
    "plugins.strategy": "BatchStrategy Strategy",
    "plugins.toolkit": "TurnPlan best_boxes best_hold best_holds holds look_up_holds "
    "outcomes plan_turn",
    "plugins.view": "Opponent View",
    "plugins.views": "Opponents Views",
    "report.card_charts": "plot_boxes plot_scratches plot_upper_totals",
    "report.page": "write_report",
    "report.review_chart": "plot_review",
    "report.score_charts": "plot_convergence plot_distributions plot_means plot_score_chances",
    "report.sweep_chart": "plot_sweep",
    "report.win_charts": "plot_win_chances plot_win_shares",
    "support.arrays": "Bools Floats Ints",
    "support.errors": "InputError StrategyError",
}

if not TYPE_CHECKING:  # a type checker would take it to allow any name

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
