"""Where a bot loses its points, against optimal play."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from yatzy_sim.analysis.mistakes import PairTotals, as_json
from yatzy_sim.analysis.review.habits import ANY_TIME, MOST_EXAMPLES, Habit, bonus_losses, habits_in
from yatzy_sim.analysis.review.suggestions import Suggestion, most_trial_games, suggest
from yatzy_sim.cheat_sheets.rule_search import Recorder, Sample, affordable
from yatzy_sim.coach.game_file import (
    UNNAMED,
    WrittenGame,
    is_game_file,
    judges_only_boxes,
    read_games,
    what_is_missing,
)
from yatzy_sim.coach.single_game import ROUNDING
from yatzy_sim.game.limits import DEFAULT_GAMES, HABITS_SHOWN, game_count, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.game.state import Decision
from yatzy_sim.lineup.entering import StrategyLike, enter
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.plugins.entrant import BotKind, Entrant
from yatzy_sim.plugins.sources import COMMAND_FILE
from yatzy_sim.solver.tables import table_for, table_if_any
from yatzy_sim.solver.value_table import MoveValues, Regrets, ValueTable
from yatzy_sim.store.records import MANIFEST
from yatzy_sim.support.arguments import DEFAULT_TIMEOUT, JobOptions, shared_arguments, whole_number
from yatzy_sim.support.arrays import Floats, Ints
from yatzy_sim.support.errors import InputError, check_type, unknown
from yatzy_sim.support.runtime import cancel_forced_exit, log
from yatzy_sim.support.statistics import loss_ci95
from yatzy_sim.support.text import command_line, counted, duration_text, plain_name, same_name
from yatzy_sim.support.text_tables import Printable, Section, TextTable, decimals, interval
from yatzy_sim.workers.context import Group, JobContext
from yatzy_sim.workers.jobs import Chunk, Chunking, Work, Workers
from yatzy_sim.workers.repeatability import start_checker, warn_about_bot

DECISIONS = ("first_hold", "later_holds", "box")

_SAMPLE_GAMES = 3_000  # the first games, which show when habits happen and which rules would help
_WORTHWHILE = 0.004  # the part of the optimum that a rule must gain, about a point
_SLOW_SECONDS = 30  # a review that takes longer says so
_TIMED_SECONDS = 1.0  # a shorter chunk says little about a bot's speed


@dataclass(frozen=True, repr=False)
class Review(Printable):
    """Where a bot loses its points, from `review`. Every loss is in points per game.

    Attributes:
        name: The bot's name. It played `games` games of `seed` under `rules`. For a person's games,
            `seed` is None.
        mean: Its mean score.
        optimum: The expected score of optimal play.
        loss: What its moves lost against the best ones.
        ci95: Half the width of the 95% interval of `loss`, or None after one game.
        by_decision: The loss by "first_hold", "later_holds" and "box".
        by_turn: The loss by turn. `by_turn_and_decision` splits each turn's loss by decision.
        by_box: What choosing each box wrongly costs. It adds up to `by_decision["box"]`.
        worst: Every habit, the costliest first.
        bonus_loss: The part of `loss` that the same moves would not lose if there were no bonus,
            or None if the rules have no bonus.
        suggestions: Up to three rules to put in front of the bot's own.
        by_game: For a person, the `file`, the `total` and the `loss` of each game, and whether it
            is `finished`. Examples number the games from 1, in this order.
        boxes_only: True if no game says what was held, so that the losses are those of boxes alone.
        notes: What a person's games leave unsaid, and what that means for the losses.
        interrupted: True if Ctrl-C cut the games or the search for suggestions short.
    """

    name: str
    rules: Rules
    seed: int | None
    games: int
    mean: float
    optimum: float
    loss: float
    ci95: float | None
    by_decision: dict[str, float]
    by_turn: list[float]
    by_turn_and_decision: list[dict[str, float]]
    by_box: dict[str, float]
    worst: list[Habit]
    bonus_loss: float | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    by_game: list[dict[str, Any]] = field(default_factory=list)
    boxes_only: bool = False
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False
    advice: str = ""  # what to do next, if further rules would gain little
    top: int = HABITS_SHOWN  # how many habits are printed
    examples: int = 1  # and how many examples of each

    @property
    def setting(self) -> str:
        seed = "" if self.seed is None else f", seed {self.seed}"
        unfinished = sum(not game["finished"] for game in self.by_game)
        note = f" ({unfinished} unfinished)" if unfinished else ""
        stopped = ", interrupted" if self.interrupted else ""
        return f"{self.rules.name}, {counted(self.games, 'game')}{note}{seed}{stopped}"

    @property
    def loss_text(self) -> str:
        """The loss, and what it is measured against."""
        against = "by the choice of boxes alone"
        if not self.boxes_only:
            against = f"against the optimum of {self.optimum:.2f}"
        return f"{interval(self.loss, self.ci95)} points a game {against}"

    def points_text(self, points: float) -> str:
        """Format a part of the loss. A bot that loses less gets more decimals."""
        return f"{points:.{max(1, decimals(self.loss / 100))}f}"

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        content = vars(self) | {"rules": self.rules.name, "worst": list(map(as_json, self.worst))}
        del content["top"], content["examples"], content["advice"]
        return content | {"suggestions": list(map(asdict, self.suggestions))}

    def sections(self) -> list[Section]:
        bonus = ""
        if self.bonus_loss and self.worst:
            bonus = f"Neglect of the bonus accounts for {self.points_text(self.bonus_loss)}.\n"
        subject = "You lose" if self.name.lower() == UNNAMED else f"{self.name} loses"
        headline = "\n".join([f"{subject} {self.loss_text}.", *self.notes, bonus + self.setting])
        if not self.worst:
            return [headline, "There were no mistakes.", *self._game_table()]
        ranked = enumerate(self.worst[: self.top], 1)
        habits = [self._habit_lines(rank, habit) for rank, habit in ranked]
        title = "The habits that cost most:"
        if len(self.worst) > self.top:
            habits.append(f"To see more of the {len(self.worst)} habits, use --top.")
        breakdown: list[Section] = ["Points lost a game:", self._breakdown()]
        return [
            headline,
            title,
            *habits,
            *breakdown,
            *self._game_table(),
            *self._suggestion_lines(),
            *filter(None, [self.advice]),
        ]

    def _game_table(self) -> list[Section]:
        rows = [
            [
                str(number),
                game["file"] + ("" if game["finished"] else " (unfinished)"),
                str(game["total"]),
                f"{game['loss']:.1f}",
            ]
            for number, game in enumerate(self.by_game, 1)
        ]
        return [TextTable(["game", "file", "score", "lost"], rows, text_columns=2)] if rows else []

    def _suggestion_lines(self) -> list[str]:
        if not self.suggestions:
            return []
        title = (
            "Rules to put in front of the bot's own. Paste them at the top, in this order.\n"
            "Each gain was measured in fresh games, on top of the rules before it."
        )
        ranked = enumerate(self.suggestions, 1)
        return [title, *(f"{rank}. " + "\n".join(one.lines()) for rank, one in ranked)]

    def _habit_lines(self, rank: int, habit: Habit) -> str:
        points = self.points_text(habit.loss)
        cost = f"costs {points} points a game, and happens {habit.times:.2g} times a game"
        lines = [f"{rank}. {habit.habit}", cost]
        if habit.when != ANY_TIME:
            lines.append(f"{habit.when_share:.0%} of that is lost {habit.when}")
        for example in habit.examples[: self.examples]:
            first, *rest = example.lines(self.rules, example.remark)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return "\n   ".join(lines)

    def _breakdown(self) -> TextTable:
        def cells(losses: list[tuple[str, float]]) -> list[list[str]]:
            lines = [[name, self.points_text(loss).rjust(6)] for name, loss in losses]
            return lines + [["", ""]] * (max(len(self.by_turn), len(DECISIONS)) - len(lines))

        by_box = sorted(self.by_box.items(), key=lambda entry: -entry[1])
        kinds = ["box"] if self.boxes_only else DECISIONS
        columns = (
            cells([(kind.replace("_", " "), self.by_decision[kind]) for kind in kinds]),
            cells([(f"turn {turn}", loss) for turn, loss in enumerate(self.by_turn, 1)]),
            cells([(self.rules.label(box), loss) for box, loss in by_box]),
        )
        rows = [[*a, "", *b, "", *c] for a, b, c in zip(*columns, strict=True)]
        header = ["by decision", "", " ", "by turn", "", " ", "by box chosen", ""]
        return TextTable(header, rows, text_columns=8)


@shared_arguments
def review(
    strategy: StrategyLike | Sequence[str | os.PathLike[str]],
    *,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    plugins: Folders = (),
    top: int = HABITS_SHOWN,
    player: str | None = None,
    examples: int = 1,
) -> Review:
    """Play a bot, and evaluate each of its moves against the best one. Or review a person's games.

    Ctrl-C ends the play, and the games so far are reviewed.

    Args:
        strategy: A bot, as a name or file as on the command line, a class or an instance. Or a game
            file, a folder of them, or a list of those.
        player: Whose moves to review in game files. By default, the person with the most games.
        top: How many habits the result prints. Its `worst` always has them all.
        examples: How many examples of each habit it prints, from 1 to 3.

    Returns:
        Its losses, by kind of decision, turn, box and habit, and rules that would lose less.

    Raises:
        InputError: An argument is wrong, or the table is too large to build without a call of
            `solve`.
        StrategyError: A bot failed. The message says where, and how to see it again.

    Example:
        >>> from yatzy_sim import review
        >>> result = review("greedy", games=200, rules="yacht")
        >>> round(result.loss, 1), result.worst[0].habit
        (72.1, 'Holds a pair when holding part of a straight is better')
    """
    asked_rules = rules
    games, seed, rules = game_count(games), seed_number(seed), load_rules(rules)
    options, top = JobOptions(jobs, timeout), whole_number(top, "The number of habits", 1, 1_000)
    examples = whole_number(examples, "The number of examples", 1, MOST_EXAMPLES)
    check_type(player, str | None, "player", "a name")
    given: list[Any] = [*strategy] if isinstance(strategy, list | tuple) else [strategy]
    if given and all(_holds_games(one, plugins) for one in given):
        written = read_games(list(map(Path, given)), asked_rules)
        return replace(review_games(_seats_of(player, written)), top=top, examples=examples)
    if len(given) != 1 or player is not None:
        raise InputError("Name one bot, or else only game files. --player is for game files.")
    entrant = enter(given[0], plugins, timeout)
    found = review_entrant(entrant, rules, seed, games, options, is_asked_for=True)
    return replace(found, top=top, examples=examples)


def review_entrant(
    entrant: Entrant,
    rules: Rules,
    seed: int,
    games: int,
    options: JobOptions,
    *,
    is_asked_for: bool = False,
) -> Review:
    """Review a bot. A review that `is_asked_for` has suggestions, and survives Ctrl-C."""
    totals, played, suggestions = _Totals(rules), 0, None
    is_timed = is_interrupted = False

    def keep(chunk: "Chunk[_Totals]") -> None:
        nonlocal played, is_timed
        totals.add(chunk.result)
        played += len(chunk.games)
        if is_asked_for and not is_timed and chunk.seconds > _TIMED_SECONDS:
            is_timed = True
            seconds = chunk.seconds / len(chunk.games) / workers.threads
            _tell_if_slow(games - played + most_trial_games(rules, games), seconds)

    try:
        with Workers([entrant], rules, seed, options, with_table=True) as workers:
            start_checker(workers)
            # Solving here first keeps the workers from each solving the same table.
            _table_without_bonus(rules, options.jobs)
            work, chunking = [Work((0,), [range(games)])], Chunking(in_order=True)
            workers.map_games(_review_chunk, work, keep, chunking=chunking)
            warn_about_bot(workers, 0, games)
            if is_asked_for and totals.by_turn.any():
                suggestions = suggest(workers, _samples(totals, rules), games)
    except KeyboardInterrupt:
        if not (is_asked_for and played):
            raise
        cancel_forced_exit()
        is_interrupted = True
        log.info(f"Reviewing the {counted(played, 'game')} so far.")
    found = _review_of(totals, entrant.name, rules, played)
    if suggestions is not None:
        found = replace(found, suggestions=suggestions, advice=_advice(entrant, found, suggestions))
    return replace(found, seed=seed, interrupted=is_interrupted)


def _advice(entrant: Entrant, found: Review, suggestions: list[Suggestion]) -> str:
    if any(one.gain > _WORTHWHILE * abs(found.optimum) for one in suggestions):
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
    watcher, by_game = _TotalsWatcher(table_for(rules), range(1, len(games) + 1)), []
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
    found = _review_of(watcher.totals, name, rules, len(games))
    boxes_only, notes = judges_only_boxes(games), what_is_missing(games)
    return replace(found, by_game=by_game, boxes_only=boxes_only, notes=notes)


def _samples(totals: "_Totals", rules: Rules) -> list[Sample]:
    return totals.recorder.samples(table_for(rules), rules)


def _review_of(totals: "_Totals", name: str, rules: Rules, games: int) -> Review:
    by_turn, without_bonus = totals.by_turn / games, _table_without_bonus(rules)
    loss, samples = float(by_turn.sum()), _samples(totals, rules)
    return Review(
        name=name,
        rules=rules,
        seed=None,
        games=games,
        mean=totals.score / games,
        optimum=table_for(rules).expected_score,
        loss=loss,
        ci95=float(loss_ci95(games, games * loss, totals.squared_loss)) if games > 1 else None,
        by_decision=dict(zip(DECISIONS, by_turn.sum(axis=0).tolist(), strict=True)),
        by_turn=by_turn.sum(axis=1).tolist(),
        by_turn_and_decision=[dict(zip(DECISIONS, turn, strict=True)) for turn in by_turn.tolist()],
        by_box=dict(zip(rules.boxes, (totals.by_box / games).tolist(), strict=True)),
        worst=habits_in(totals.mistakes, games, samples, table_for(rules), without_bonus),
        bonus_loss=totals.bonus_loss / games if without_bonus else None,
    )


class _Totals:
    """The sums over games that a review is made from."""

    def __init__(self, rules: Rules) -> None:
        self.by_turn = np.zeros((len(rules.boxes), len(DECISIONS)))  # [turn - 1, kind of decision]
        self.by_box = np.zeros(len(rules.boxes))
        self.mistakes = PairTotals(rules)  # the move against the best; marked if due to the bonus
        self.recorder = Recorder(affordable(rules, _SAMPLE_GAMES))
        self.score, self.squared_loss, self.bonus_loss = 0, 0.0, 0.0

    def add(self, other: "_Totals") -> None:
        for name, sums in vars(other).items():
            vars(self)[name] += sums


def _table_without_bonus(rules: Rules, jobs: int | None = None) -> ValueTable | None:
    """The table of the same rules without their bonus; None if they have none, or no table."""
    plain = replace(rules, bonus_threshold=0, bonus_points=0)
    return table_if_any(plain, jobs=jobs) if rules.bonus_points else None


def _review_chunk(context: JobContext, group: Group, games: range) -> _Totals:
    watcher = _TotalsWatcher(table_for(context.rules), games)
    totals = watcher.totals
    for _, (cards,) in context.play(group, games, regrets=watcher):
        totals.score += int(cards.total().sum())
    totals.squared_loss = float(watcher.sums @ watcher.sums)
    return totals


class _TotalsWatcher(Regrets):
    """Adds each move's loss to a review's totals."""

    def __init__(self, table: ValueTable, games: range) -> None:
        super().__init__(table, games)
        self.totals = _Totals(table.rules)
        self.finds_habits = True
        self._without_bonus = _table_without_bonus(table.rules)

    def note(self, decision: Decision, moves: Ints, values: MoveValues) -> None:
        super().note(decision, moves, values)
        totals, losses = self.totals, values.regret.astype(np.float64)
        if decision.kind == "hold":
            kinds = np.minimum(decision.rolls_made, 2) - 1  # their indexes in DECISIONS
        else:
            kinds = np.full(len(moves), DECISIONS.index("box"))
            totals.by_box += np.bincount(moves, losses, len(totals.by_box))
        cells = (decision.turns.astype(np.intp) - 1) * len(DECISIONS) + kinds
        sums = np.bincount(cells, losses, totals.by_turn.size)
        totals.by_turn += sums.reshape(totals.by_turn.shape)
        if not self.finds_habits:
            return
        totals.recorder(decision, moves)
        if (wrong := np.flatnonzero(losses > ROUNDING)).size:
            mistakes = replace(decision, rows=decision.rows[wrong])
            self._note_mistakes(mistakes, moves[wrong], values.best[wrong], losses[wrong])

    def _note_mistakes(self, decision: Decision, moves: Ints, best: Ints, losses: Floats) -> None:
        """Add mistakes to the totals, with the part of each loss that is due to the bonus."""
        for_bonus, marked = bonus_losses(self._without_bonus, decision, moves, losses)
        self.totals.bonus_loss += float(for_bonus.sum())
        self.totals.mistakes.note(decision, moves, best, losses, marked)
