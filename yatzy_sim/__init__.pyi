"""The public API. `__init__.py` reads this list, and so do type checkers."""

from .analysis.advice import Move as Move, advise as advise
from .analysis.checker.check import check as check
from .analysis.checker.report import CheckError as CheckError, CheckReport as CheckReport
from .analysis.compare.compare import compare as compare
from .analysis.compare.comparison import Comparison as Comparison
from .analysis.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .analysis.exact.distribution import Distribution as Distribution, exact as exact
from .analysis.moves.move_file import MoveFile as MoveFile
from .analysis.moves.moves import moves as moves
from .analysis.replay.replay import replay as replay
from .analysis.replay.replayed import Replay as Replay, Replays as Replays
from .analysis.review.review import Review as Review, review as review
from .analysis.tuning.tune import tune as tune
from .analysis.tuning.tuning import Tuning as Tuning
from .bots.errors import StrategyError as StrategyError
from .bots.solution import Solution as Solution
from .bots.solving import solve as solve
from .bots.states import States as States
from .bots.strategy import BatchStrategy as BatchStrategy, Strategy as Strategy
from .bots.target_solution import TargetSolution as TargetSolution
from .bots.toolkit import (
    TurnPlan as TurnPlan,
    best_boxes as best_boxes,
    best_hold as best_hold,
    best_holds as best_holds,
    holds as holds,
    look_up_holds as look_up_holds,
    outcomes as outcomes,
    plan_turn as plan_turn,
)
from .bots.value_strategy import ValueStrategy as ValueStrategy
from .bots.view import Opponent as Opponent, View as View
from .bots.views import Opponents as Opponents, Views as Views
from .game.rules import Rules as Rules
from .game.rules_file import load_rules as load_rules
from .report.card_charts import (
    plot_boxes as plot_boxes,
    plot_scratches as plot_scratches,
    plot_upper_totals as plot_upper_totals,
)
from .report.difference_chart import plot_differences as plot_differences
from .report.feedback import write_feedback as write_feedback
from .report.page import write_report as write_report
from .report.review_chart import plot_review as plot_review
from .report.score_charts import (
    plot_convergence as plot_convergence,
    plot_distributions as plot_distributions,
    plot_means as plot_means,
    plot_score_chances as plot_score_chances,
)
from .report.sweep_chart import plot_sweep as plot_sweep
from .report.tuning_chart import plot_tuning as plot_tuning
from .report.win_charts import (
    plot_win_chances as plot_win_chances,
    plot_win_shares as plot_win_shares,
)
from .runs.matches import match as match
from .runs.run import Run as Run, load_run as load_run
from .runs.spreadsheet import write_csv as write_csv
from .runs.sweep import sweep as sweep
from .runs.tournaments import tournament as tournament
from .support.arrays import Bools as Bools, Floats as Floats, Ints as Ints
from .support.errors import InputError as InputError

__version__: str
