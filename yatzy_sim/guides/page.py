"""`guide`: a page that explains how to play a rule set, and its cheat sheet."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from yatzy_sim.analysis.exact.distribution import exact
from yatzy_sim.bots.strategy import BatchStrategy
from yatzy_sim.bots.views import Views
from yatzy_sim.cheat_sheets.cheat_sheet import CheatSheet
from yatzy_sim.cheat_sheets.rules_of_thumb import NO_FIT, HoldPattern, hold_table
from yatzy_sim.game.box_words import box_rule
from yatzy_sim.game.hands import Dice, hands_of
from yatzy_sim.game.limits import SHEET_SIZE, later_seed, seed_number
from yatzy_sim.game.rules import Rules, box_label, rules_notes, rules_summary
from yatzy_sim.game.rules_file import RulesLike, load_rules, rules_arguments
from yatzy_sim.guides import facts
from yatzy_sim.guides.facts import BonusChances, BoxValue, Odds, Opening, OptimalGames
from yatzy_sim.guides.learning import learn_sheet, scores_of
from yatzy_sim.report.pages import write_page
from yatzy_sim.solver.tables import table_for
from yatzy_sim.support.arguments import job_count, shared_arguments, whole_number
from yatzy_sim.support.arrays import Bools, Ints
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import Out, as_path, check_not_a_file, check_writable, temporary_folder
from yatzy_sim.support.outputs import write_output
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.statistics import RunningSums
from yatzy_sim.support.text import command_line, counted
from yatzy_sim.support.text_tables import Printable, Section, TextTable, interval

PAGE, SHEET = "guide.html", "sheet.txt"
MAX_SIZE = 30  # more rules would not fit on one printed page

_GAMES = 200_000  # that measure what each rule adds
_GAMES_FOR_MEAN = 2_000_000  # if the rule set is too large for an exact mean
_MOST_MINUTES = 15  # for the exact mean
_FRESH = 100  # this many seeds on, the dice are none that the cheat sheet was learned from


@dataclass(frozen=True, repr=False)
class Guide(Printable):
    """A strategy guide, from `guide`. It prints as the command's text.

    Attributes:
        page: The path of the page. `sheet` is the path of the cheat sheet's text file.
        optimum: The mean score of optimal play under `rules`.
        sheet_rules: The cheat sheet's hold rules, in words and in order.
        rule_gains: The points a game that the cheat sheet would lose without each of them.
        sheet_mean: The cheat sheet's exact mean score. Under a rule set that is too large for
            `exact`, it is sampled instead.
        sheet_ci95: Half the width of its 95% interval, which is 0 if it is exact.
        openings: Each move that is best for some first rolls, with those `rolls`.
        box_values: What a zero in each box loses, the cheapest first.
        bonus: The chance of the bonus by pace, or None if there is no such table for the rule set.
        odds: The chance of making each box, in one roll and in a turn.
    """

    rules: Rules
    seed: int
    page: Path
    sheet: Path
    optimum: float
    sheet_rules: list[str]
    rule_gains: list[float]
    sheet_mean: float
    sheet_ci95: float
    openings: list[Opening]
    box_values: list[BoxValue]
    bonus: BonusChances | None
    odds: list[Odds]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        names = {"rules": self.rules.name, "page": str(self.page), "sheet": str(self.sheet)}
        return asdict(self) | names

    @property
    def mean_text(self) -> str:
        if self.sheet_ci95:
            return interval(self.sheet_mean, self.sheet_ci95)
        return f"{self.sheet_mean:.2f}"

    def sections(self) -> list[Section]:
        rules = zip(self.sheet_rules, self.rule_gains, strict=True)
        rows = [[f"{n}.", words, f"{gain:.1f}"] for n, (words, gain) in enumerate(rules, 1)]
        play = command_line("tournament", f"sheet:file={self.sheet}", *rules_arguments(self.rules))
        return [
            f"A cheat sheet of {counted(len(rows), 'rule')} averages {self.mean_text} on "
            f"{self.rules.name}, where the optimum is {self.optimum:.2f}.",
            *([TextTable(["", "hold rule", "adds"], rows, text_columns=2)] if rows else []),
            f"The guide is {self.page}\nTo score a cheat sheet of your own, edit {self.sheet} and "
            f"run:\n  {play}",
        ]


@shared_arguments
def guide(
    rules: RulesLike = None,
    *,
    size: int = SHEET_SIZE,
    seed: int = 0,
    out: Out = None,
    jobs: int | None = None,
) -> Guide:
    """Learn a cheat sheet for a rule set, and write it into a strategy guide for people.

    This takes a minute or two for the usual rule sets. The same seed learns the same cheat sheet.

    Args:
        size: The most hold rules on the cheat sheet, from 1 to 30.
        out: The folder for `guide.html` and `sheet.txt`. A different cheat sheet, or a page of your
            own, is kept, and the new file gets another name. By default, a folder that lasts until
            Python exits.

    Returns:
        The paths of the two files, and the guide's figures.

    Raises:
        InputError: An argument is wrong, the folder cannot be written, or the table is too large to
            build without a call of `solve`.

    Example:
        >>> from yatzy_sim import guide
        >>> guide({"boxes": {"sixes": {"face": 6}}}, size=1).sheet_rules
        ['Keep 1 or more 6s']
    """
    rules, seed, jobs = load_rules(rules), seed_number(seed), job_count(jobs)
    rules.check_simple("`guide` cannot write a guide to")
    size = whole_number(size, "The size of the cheat sheet", 1, MAX_SIZE)
    folder = temporary_folder("yatzy-sim-guide-") if out is None else as_path(out, "out")
    check_not_a_file(folder)
    table = table_for(rules, jobs=jobs)
    check_writable(folder)

    sheet, fresh = learn_sheet(rules, table, size, seed, jobs), later_seed(seed, _FRESH)
    sheet_file = write_output(folder / SHEET, str(sheet).encode())
    games = OptimalGames(rules, table, fresh)
    result = Guide(
        rules,
        seed,
        folder / PAGE,
        sheet_file,
        table.expected_score,
        [rule.sentence(rules) for rule in sheet.hold_rules],
        _rule_gains(sheet, fresh, jobs),
        *_mean_of(sheet, fresh, jobs),
        facts.openings(rules),
        games.box_values(),
        games.bonus_chances(),
        facts.odds(rules),
    )
    page = write_page(
        result.page,
        "guides/guide",
        guide=result,
        sheet=sheet,
        rules=rules,
        summary=rules_summary(rules),
        label=partial(box_label, rules),
        examples=list(_examples(sheet)),
        scoring=[(box.name, box_rule(box)) for box in rules.definitions],
        notes=list(rules_notes(rules, partial(box_label, rules))),
        cases=facts.by_case(result.openings),
        games=games,
        pace=facts.pace_dice(rules),
    )
    return replace(result, page=page)


def _rule_gains(sheet: CheatSheet, seed: int, jobs: int) -> list[float]:
    """What the cheat sheet loses on the same dice if each rule in turn is left out."""
    rules, means = sheet.hold_rules, []
    lacking = [replace(sheet, hold_rules=rules[:at] + rules[at + 1 :]) for at in range(len(rules))]
    with (
        progress_bar("Measuring the rules", len(rules) + 1, "sheets") as advance,
        ThreadPoolExecutor(jobs) as threads,
    ):
        for scores in threads.map(partial(scores_of, seed=seed, games=_GAMES), [sheet, *lacking]):
            means.append(float(scores.mean()))
            advance(1)
    return [means[0] - mean for mean in means[1:]]


class TheCheatSheet(BatchStrategy):
    """A cheat sheet in memory as a bot."""

    def __init__(self, sheet: CheatSheet) -> None:
        self._sheet = sheet

    def choose_holds(self, views: Views) -> Bools:
        return self._sheet.holds(views)

    def choose_boxes(self, views: Views) -> Ints:
        return self._sheet.boxes(views)


def _mean_of(sheet: CheatSheet, seed: int, jobs: int) -> tuple[float, float]:
    """The cheat sheet's mean score, and half the width of its 95% interval."""
    try:
        bot = TheCheatSheet(sheet)
        return exact(bot, rules=sheet.rules, jobs=jobs, max_minutes=_MOST_MINUTES).mean, 0.0
    except InputError:
        log.info(
            f"{sheet.rules.name} is too large for an exact mean, so the cheat sheet's is sampled."
        )
        (sums := RunningSums(1)).add(scores_of(sheet, seed, _GAMES_FOR_MEAN)[None])
        return sums.mean(0), sums.ci95(0) or 0


def _examples(sheet: CheatSheet) -> Iterator[list[tuple[int, bool]]]:
    """For each rule, a roll that shows what is special about it: the faces, and which are kept."""
    hands = hands_of(sheet.rules.dice)
    rolls, chances = hands.chances(hands.number[()])
    earlier, shown = list[Ints](), set[Dice]()
    for pattern, *_ in sheet.hold_rules:
        assert isinstance(pattern, HoldPattern)
        own, ranked = hold_table(pattern, sheet.rules)[-1], []
        for roll, chance in zip(rolls, chances, strict=True):
            if own[roll] != NO_FIT:
                kept = tuple(compress(hands.hands[roll], hands.patterns[own[roll]]))
                others = sum(table[roll] != NO_FIT for table in earlier)
                is_clear = bool(kept) and pattern.is_shown_by(kept)
                ranked.append((is_clear, kept not in shown, -others, chance, roll, kept))
        *_, roll, kept = max(ranked)
        earlier.append(own)
        shown.add(kept)
        yield list(zip(hands.hands[roll], hands.patterns[own[roll]].tolist(), strict=True))
