"""The public API. `__init__.py` reads this list, and so do type checkers."""

from .analysis.check import CheckError as CheckError, CheckReport as CheckReport, check as check
from .analysis.compare import Comparison as Comparison, compare as compare
from .analysis.evaluation import Evaluation as Evaluation, evaluate as evaluate
from .analysis.exact.distribution import Distribution as Distribution, exact as exact
from .analysis.house_rules import RulesComparison as RulesComparison, compare_rules as compare_rules
from .analysis.learning import Learning as Learning, learn as learn
from .analysis.moves import MoveFile as MoveFile, moves as moves
from .analysis.replay import Replay as Replay, Replays as Replays, replay as replay
from .analysis.review.losses import review as review
from .analysis.review.result import Review as Review
from .analysis.rollouts import Rollout as Rollout, rollouts as rollouts
from .analysis.scores.standings import PlayerScores as PlayerScores, ScoreReview as ScoreReview
from .analysis.tune.tuning import Tuning as Tuning, tune as tune
from .bots.errors import StrategyError as StrategyError
from .bots.game import Game as Game
from .bots.solution import (
    Solution as Solution,
    TargetSolution as TargetSolution,
    TwoPlayerSolution as TwoPlayerSolution,
    load_learned as load_learned,
    solve as solve,
)
from .bots.strategy import (
    BatchStrategy as BatchStrategy,
    Strategy as Strategy,
    ValueStrategy as ValueStrategy,
)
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
from .bots.view import Opponent as Opponent, View as View
from .bots.views import (
    ColumnTotals as ColumnTotals,
    Opponents as Opponents,
    States as States,
    Views as Views,
)
from .cheat_sheets.cheat_sheet import CheatSheet as CheatSheet, load_sheet as load_sheet
from .coach.advice import advise as advise
from .coach.move_values import Move as Move
from .game.columns import Column as Column
from .game.rules import Rules as Rules
from .game.rules_file import load_rules as load_rules
from .guides.page import Guide as Guide, guide as guide
from .report.bot_charts import plot_review as plot_review, plot_tuning as plot_tuning
from .report.card_charts import (
    plot_boxes as plot_boxes,
    plot_scratches as plot_scratches,
    plot_upper_totals as plot_upper_totals,
)
from .report.family_chart import plot_scores as plot_scores
from .report.pages import write_feedback as write_feedback, write_report as write_report
from .report.pair_charts import (
    plot_differences as plot_differences,
    plot_league as plot_league,
    plot_win_chances as plot_win_chances,
    plot_win_shares as plot_win_shares,
)
from .report.score_charts import (
    plot_convergence as plot_convergence,
    plot_distributions as plot_distributions,
    plot_history as plot_history,
    plot_means as plot_means,
    plot_score_chances as plot_score_chances,
)
from .report.sweep_chart import plot_sweep as plot_sweep
from .runs.api import match as match, tournament as tournament
from .runs.league import league as league
from .runs.league_standings import League as League
from .runs.rerun import Rerun as Rerun, rerun as rerun
from .runs.run import Run as Run, load_run as load_run, write_csv as write_csv
from .runs.sweep import sweep as sweep
from .support.arrays import Bools as Bools, Floats as Floats, Ints as Ints
from .support.errors import InputError as InputError

__version__: str
