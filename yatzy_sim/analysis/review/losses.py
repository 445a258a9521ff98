"""`review`: playing a bot's games, or reading a person's, and adding up what each move loses."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from yatzy_sim.analysis.mistakes import Judge, PairTotals
from yatzy_sim.analysis.review.habits import (
    MOST_EXAMPLES,
    bonus_losses,
    habits_against,
    habits_in,
)
from yatzy_sim.analysis.review.result import DECISIONS, Review, decisions_of
from yatzy_sim.analysis.review.suggestions import Suggestion, most_trial_games, suggest
from yatzy_sim.cheat_sheets.rule_search import Recorder, affordable
from yatzy_sim.coach.game_file import (
    UNNAMED,
    WrittenGame,
    is_game_file,
    judges_only_boxes,
    read_games,
    what_is_missing,
)
from yatzy_sim.coach.judged_game import ROUNDING
from yatzy_sim.game.limits import (
    DEFAULT_GAMES,
    HABITS_SHOWN,
    LEARNED_GAMES,
    game_count,
    seed_number,
)
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Decision
from yatzy_sim.lineup.entering import Lineup, StrategyLike, enter, labelled
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.plugins.entrant import BotKind, Entrant
from yatzy_sim.plugins.sources import COMMAND_FILE
from yatzy_sim.runs.measure import (
    SHOWN_TIMES,
    MeanScore,
    Measure,
    check_plays_for_points,
    enter_opponents,
    measure_of,
)
from yatzy_sim.solver.learned.loading import values_for
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.solver.values import Values
from yatzy_sim.solver.winning import outlook
from yatzy_sim.store.records import MANIFEST
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments, whole_number
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.runtime import cancel_forced_exit, log
from yatzy_sim.support.statistics import loss_ci95
from yatzy_sim.support.text import command_line, counted, duration_text, plain_name, same_name
from yatzy_sim.workers.context import Group, JobContext, place_of
from yatzy_sim.workers.jobs import Chunk, Chunking, Work, Workers
from yatzy_sim.workers.repeatability import note_solitaire, start_checker, warn_about_bot
from yatzy_sim.workers.scoring import Handicaps, score_games

if TYPE_CHECKING:
    from yatzy_sim.analysis.scores.standings import ScoreReview

_SPREADSHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_SAMPLE_GAMES = 3_000  # the first games, which show when habits happen and which rules would help
_WORTHWHILE = 0.004  # the part of the optimum that a rule must gain, about a point
_NOTE = "That takes all later play to be perfect, and leaves out what the opponents give back."
_SLOW_SECONDS = 30  # a review that takes longer says so
_TIMED_SECONDS = 1.0  # a shorter chunk says little about a bot's speed


@shared_arguments
def review(
    strategy: StrategyLike | Sequence[str | os.PathLike[str]],
    *,
    against: Lineup = (),
    games: int | None = None,
    seed: int = 0,
    rules: RulesLike = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    top: int = HABITS_SHOWN,
    player: str | None = None,
    examples: int = 1,
) -> "Review | ScoreReview":
    """Play a bot, and evaluate each of its moves against the best one. Or review a person's games.

    Ctrl-C ends the play, and the games so far are reviewed.

    Args:
        strategy: A bot, as a name or file as on the command line, a class or an instance. Or a game
            file, a folder of them, or a list of those. Or a log of scores, as a CSV file.
        games: How many games to play. By default 100,000, or 10,000 with learned values.
        player: Whose moves to review in game files. By default, the person with the most games.
        top: How many habits the result prints. Its `worst` always has them all.
        examples: How many examples of each habit it prints, from 1 to 3.

    Returns:
        Its losses, by kind of decision, turn, box and habit, and rules that would lose less.
        For a log of scores, a `ScoreReview`.

    Raises:
        InputError: An argument is wrong, or the rules need `learn` or `solve` first.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import review
        >>> result = review("greedy", games=200, rules="yacht")
        >>> round(result.loss, 1), result.worst[0].habit
        (72.1, 'Holds a pair when holding part of a straight is better')
    """
    asked_rules = rules
    games, seed, rules = (
        games if games is None else game_count(games),
        seed_number(seed),
        load_rules(rules),
    )
    options, top = JobOptions(jobs, timeout), whole_number(top, "The number of habits", 1, 1_000)
    examples = whole_number(examples, "The number of examples", 1, MOST_EXAMPLES)
    check_type(player, str | None, "player", "a name")
    given: list[Any] = [*strategy] if isinstance(strategy, list | tuple) else [strategy]
    if logs := [Path(one) for one in given if _is_log(one)]:
        from yatzy_sim.analysis.scores.standings import review_scores

        if len(given) > 1 or player is not None or labelled(against):
            raise InputError("Review one log of scores alone, without --player or --against.")
        return review_scores(logs[0], rules)
    if given and all(_holds_games(one, plugins) for one in given):
        if labelled(against):
            raise InputError("--against is for a bot. A game file has its own opponents.")
        written = read_games(list(map(Path, given)), asked_rules)
        return replace(review_games(_seats_of(player, written)), top=top, examples=examples)
    if len(given) != 1 or player is not None:
        raise InputError("Name one bot, or else only game files. --player is for game files.")
    entrant = enter(given[0], plugins, timeout)
    opponents = enter_opponents(against, plugins, timeout)
    games = games or (DEFAULT_GAMES if values_for(rules, jobs).kind == "exact" else LEARNED_GAMES)
    found = review_entrant(entrant, rules, seed, games, options, opponents, is_asked_for=True)
    return replace(found, top=top, examples=examples)


def review_entrant(
    entrant: Entrant,
    rules: Rules,
    seed: int,
    games: int,
    options: JobOptions,
    opponents: Sequence[Entrant] = (),
    *,
    is_asked_for: bool = False,
) -> Review:
    """Review a bot. A review that `is_asked_for` has suggestions, and survives Ctrl-C."""
    totals, played, suggestions = _Totals(rules), 0, None
    is_timed = is_interrupted = False
    values = values_for(rules, options.jobs)
    workers = Workers([entrant], rules, seed, options, judged_by=values.kind, against=opponents)
    setup, mean = workers.setup, MeanScore(workers.setup)

    def keep(chunk: "Chunk[_Reviewed]") -> None:
        nonlocal played, is_timed
        if is_asked_for:
            check_plays_for_points(setup, 0, chunk.result.reads, ["review", entrant.spec])
        totals.add(chunk.result.totals)
        mean.add(chunk.result.shares)
        played += len(chunk.games)
        if is_asked_for and not is_timed and chunk.seconds > _TIMED_SECONDS:
            is_timed = True
            seconds = chunk.seconds / len(chunk.games) / workers.threads
            trial_games = 0 if opponents or rules.grid else most_trial_games(rules, games)
            _tell_if_slow(games - played + trial_games, seconds)

    try:
        with workers:
            start_checker(workers)
            # Solving here first keeps the workers from each solving the same table.
            _table_without_bonus(values, options.jobs)
            group = setup.group_of(0)
            work = [Work(group, [range(games)], (workers.handicaps(group),))]
            workers.map_games(_review_chunk, work, keep, chunking=Chunking(in_order=True))
            reads = warn_about_bot(workers, 0, games)
            if not opponents:
                note_solitaire([(entrant, reads)])
            if is_asked_for and totals.by_turn.any() and not (opponents or rules.grid):
                suggestions = suggest(workers, totals.recorder.samples(values, rules), games)
    except KeyboardInterrupt:
        if not (is_asked_for and played):
            raise
        cancel_forced_exit()
        is_interrupted = True
        log.info(f"Reviewing the {counted(played, 'game')} so far.")
    found = _review_of(totals, entrant.name, rules, values, played, measure_of(setup))
    if opponents:
        names = [one.name for one in opponents]
        found = replace(found, mean=mean.mean, mean_ci95=mean.ci95, against=names, notes=[_NOTE])
    if suggestions is not None:
        found = replace(found, suggestions=suggestions, advice=_advice(entrant, found, suggestions))
    return replace(found, seed=seed, interrupted=is_interrupted)


def _advice(entrant: Entrant, found: Review, suggestions: list[Suggestion]) -> str:
    if any(one.gain > _WORTHWHILE * abs(found.best_mean) for one in suggestions):
        return ""
    advice = "Further rules would gain little, because the loss is spread over many small mistakes."
    if entrant.kind is BotKind.VALUE:
        return advice
    return (
        f"{advice}\nA value bot judges each card, and has its holds worked out for it. "
        f"To start one:\n  {command_line('new', 'my-value', '--value')}"
    )


def _tell_if_slow(most_games: int, seconds_a_game: float) -> None:
    if (seconds := most_games * seconds_a_game) > _SLOW_SECONDS:
        log.info(
            f"The review will take up to about {duration_text(seconds)}. "
            "Ctrl-C reviews the games so far."
        )


def _is_log(given: object) -> bool:
    """True for the path of a spreadsheet, but not for a bot that has one as a parameter."""
    path = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    is_path = os.path.isfile(path) or not re.search("=|^exec:", path)  # noqa: PTH113
    return is_path and path.lower().endswith(_SPREADSHEETS)


def _holds_games(given: object, plugins: Folders) -> bool:
    """True for a game file, and for a folder that is neither a run nor a program."""
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):  # noqa: PTH112
        is_other = any(Path(given, name).exists() for name in (MANIFEST, COMMAND_FILE))
        return not is_other and not Registry(plugins).knows(os.fspath(given))
    return is_game_file(given, plugins)


def _seats_of(player: str | None, games: list[WrittenGame]) -> list[tuple[WrittenGame, int]]:
    """The games in which a player has moved, each with that player's seat."""
    seats = [(one, seat) for one in games for seat in sorted({*one.game.seats})]
    people = [one.seats[seat].name for one, seat in seats if player or not one.seats[seat].bot]
    if player is None and people:
        player = Counter(people).most_common(1)[0][0]
        if len(set(map(plain_name, people))) > 1:
            log.info(f"This is {player}. For another player, give --player.")
    found = [(one, seat) for one, seat in seats if same_name(one.seats[seat].name, player or "")]
    if not found:
        raise InputError(unknown("player", player or UNNAMED, dict.fromkeys(people)))
    return found


def review_games(games: Sequence[tuple[WrittenGame, int]]) -> Review:
    """Review the moves of one seat in each game. A gamble that is best for the win is no habit."""
    first, seat = games[0]
    rules, name = first.game.rules, first.seats[seat].name
    values = values_for(rules)
    watcher, by_game = _TotalsWatcher(Judge(values), range(1, len(games) + 1)), []
    watcher.totals.recorder = Recorder(len(games) + 1)
    for number, ((file, game, _), seat) in enumerate(games, 1):
        for index, (decision, moves) in enumerate(zip(game.answered, game.numbers, strict=True)):
            if decision.cards and decision.cards.seat == seat:
                watcher.finds_habits = not game.is_gamble(index)
                cards = replace(decision.cards, numbers=np.array([number]))
                watcher(replace(decision, cards=cards), moves)
        total, loss = int(game.cards[seat].total()[0]), float(watcher.sums[number - 1])
        by_game.append({"file": file, "total": total, "loss": loss, "finished": not game.decision})
        watcher.totals.score += total
        watcher.totals.squared_loss += loss**2
    found = _review_of(watcher.totals, name, rules, values, len(games))
    boxes_only, notes = judges_only_boxes(games), what_is_missing(games)
    return replace(found, by_game=by_game, boxes_only=boxes_only, notes=notes)


def _review_of(
    totals: "_Totals",
    name: str,
    rules: Rules,
    values: Values,
    games: int,
    measure: Measure = "points",
) -> Review:
    divisor = games * SHOWN_TIMES[measure]
    by_turn, without_bonus = totals.by_turn / divisor, None
    if measure == "win":
        worst = habits_against(totals.mistakes, games, np.concatenate(totals.leads), rules)
    else:
        without_bonus = _table_without_bonus(values)
        samples = totals.recorder.samples(values, rules)
        worst = habits_in(totals.mistakes, games, rules, samples, values, without_bonus)
    kinds = decisions_of(rules)
    ci95 = loss_ci95(games, totals.by_turn.sum(), totals.squared_loss) / SHOWN_TIMES[measure]
    return Review(
        name=name,
        rules=rules,
        seed=None,
        games=games,
        mean=totals.score / games,
        optimum=values.expected_score if (measure, values.kind) == ("points", "exact") else None,
        values=values.kind,
        best_mean=values.expected_score,
        loss=float(by_turn.sum()),
        ci95=float(ci95) if games > 1 else None,
        by_decision=dict(zip(kinds, by_turn.sum(axis=0).tolist(), strict=True)),
        by_turn=by_turn.sum(axis=1).tolist(),
        by_turn_and_decision=[dict(zip(kinds, turn, strict=True)) for turn in by_turn.tolist()],
        by_box=dict(zip(rules.boxes, (totals.by_box / divisor).tolist(), strict=True)),
        worst=worst,
        bonus_loss=totals.bonus_loss / games if without_bonus else None,
        measure=measure,
    )


class _Totals:
    """The sums over games that a review is made from."""

    def __init__(self, rules: Rules) -> None:
        self.by_turn = np.zeros(
            (len(rules.boxes), len(decisions_of(rules)))
        )  # [turn - 1, kind of decision]
        self.by_box = np.zeros(len(rules.boxes))
        self.mistakes = PairTotals(rules)  # marked if due to the bonus, or if made when behind
        self.recorder = Recorder(affordable(rules, _SAMPLE_GAMES))
        self.leads: list[Floats] = [np.empty((0, 3))]  # as `habits_against` takes them
        self.score, self.squared_loss, self.bonus_loss = 0, 0.0, 0.0

    def add(self, other: "_Totals") -> None:
        for name, sums in vars(other).items():
            vars(self)[name] += sums


def _table_without_bonus(values: Values, jobs: int | None = None) -> Values | None:
    """The table of the same rules without their bonus, if they have one bonus and a table."""
    rules = values.rules
    has_one_bonus = rules.bonus and not rules.grid and values.kind == "exact"
    return table_if_any(replace(rules, bonus=()), jobs=jobs) if has_one_bonus else None


class _Reviewed(NamedTuple):
    totals: _Totals
    shares: Floats  # of each game's win, without the luck; empty for a bot alone
    reads: set[str]


def _review_chunk(
    context: JobContext, group: Group, games: range, handicaps: Handicaps
) -> _Reviewed:
    judge = Judge(context.setup.values, "win" if group[1:] else "points")
    watcher = _TotalsWatcher(judge, games)
    shares: Floats = np.empty(0)

    def watch_own_moves(decision: Decision, moves: Ints) -> None:
        if place_of(decision) == 0:
            watcher(decision, moves)

    if group[1:]:
        shares = score_games(context, group, games, handicaps, [watch_own_moves]).adjusted
    else:
        for _, (cards,) in context.play(
            group, games, [watcher], batch_size=judge.values.batch_size
        ):
            watcher.totals.score += int(cards.total().sum())
    watcher.totals.squared_loss = float(watcher.sums @ watcher.sums)
    return _Reviewed(watcher.totals, shares, context.reads)


class _TotalsWatcher:
    """Adds each move's loss to a review's totals."""

    def __init__(self, judge: Judge, games: range) -> None:
        self.totals = _Totals(judge.values.rules)
        self.sums = np.zeros(len(games))  # [game]: its loss
        self.finds_habits = True
        self._judge, self._first = judge, games.start
        self._without_bonus = _table_without_bonus(judge.values)

    def __call__(self, decision: Decision, moves: Ints) -> None:
        values = self._judge.evaluate_moves(decision, moves)
        totals, losses = self.totals, values.regret.astype(np.float64)
        self.sums[decision.games - self._first] += losses
        if decision.kind == "hold":
            kinds = np.minimum(decision.rolls_made, 2) - 1  # their indexes in DECISIONS
        elif decision.kind == "announce":
            kinds = np.full(len(moves), DECISIONS.index("announcement"))
        else:
            kinds = np.full(len(moves), DECISIONS.index("box"))
            totals.by_box += np.bincount(moves, losses, len(totals.by_box))
        cells = (decision.turns.astype(np.intp) - 1) * totals.by_turn.shape[1] + kinds
        sums = np.bincount(cells, losses, totals.by_turn.size)
        totals.by_turn += sums.reshape(totals.by_turn.shape)
        if not self.finds_habits:
            return
        is_for_points = self._judge.measure == "points"
        if is_for_points and not decision.rules.grid:  # rules of thumb know only one column
            totals.recorder(decision, moves)
        if (wrong := np.flatnonzero(losses > ROUNDING)).size:
            mistakes = replace(decision, rows=decision.rows[wrong])
            note = self._note_mistakes if is_for_points else self._note_with_leads
            note(mistakes, moves[wrong], values.best[wrong], losses[wrong])

    def _note_mistakes(self, decision: Decision, moves: Ints, best: Ints, losses: Floats) -> None:
        """Add mistakes to the totals, with the part of each loss that is due to the bonus."""
        for_bonus, marked = bonus_losses(self._without_bonus, decision, moves, losses)
        self.totals.bonus_loss += float(for_bonus.sum())
        self.totals.mistakes.note(decision, moves, best, losses, marked)

    def _note_with_leads(self, decision: Decision, moves: Ints, best: Ints, losses: Floats) -> None:
        """Add mistakes to the totals, with the lead that perfect play would lead to on average."""
        assert decision.cards
        values, mistakes = self._judge.values, self.totals.mistakes
        own = (
            decision.cards.scored[decision.rows] + values.evaluate_moves(decision, moves).best_value
        )
        leads = own - outlook(values, decision.opponents, decision.rows)[0].max(axis=1)
        mistakes.note(decision, moves, best, losses, leads < 0)
        cells = mistakes.cell_indexes(decision, moves, best, leads < 0)
        sampled = decision.games < _SAMPLE_GAMES
        if sampled.any():
            self.totals.leads.append(np.column_stack([cells, leads, losses])[sampled])
