"""`learn`: training the values of a rule set, and measuring how well they play."""

import time
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from yatzy_sim.game import engine
from yatzy_sim.game.limits import MAX_LEARNING_GAMES, later_seed, seed_number
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules
from yatzy_sim.solver.learned.loading import (
    StoredNetwork,
    network_if_any,
    use_weights,
    values_for,
    weights_path,
)
from yatzy_sim.solver.learned.training import Training, default_games
from yatzy_sim.solver.tables import write_values
from yatzy_sim.solver.values import Regrets, Values
from yatzy_sim.support.arguments import job_count, shared_arguments, whole_number
from yatzy_sim.support.arrays import Floats
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import cache_folder, check_writable
from yatzy_sim.support.runtime import log, progress_bar
from yatzy_sim.support.statistics import RunningSums, loss_ci95, mean_ci95
from yatzy_sim.support.text import counted, duration_text
from yatzy_sim.support.text_tables import Printable, Section, decimals, interval

_MOST_FRESH_GAMES, _GAMES_AT_ONCE = 4_000, 500


@dataclass(frozen=True, repr=False)
class Learning(Printable):
    """How well the learned values of a rule set play, from `learn`.

    Attributes:
        rules: The rules. The values were learned from `games` games.
        mean: The mean score of `learned` on `fresh_games` other games, with the luck taken out.
            `ci95` is half the width of its 95% interval.
        optimum: The mean score of optimal play, or None if the rules have no table.
        weights: A hash of the weights, as a run records it.
        seconds: How long the training took, or None if the values were there already.
    """

    rules: Rules
    games: int
    mean: float
    ci95: float
    fresh_games: int
    optimum: float | None
    weights: str
    seconds: float | None

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"rules": self.rules.name}

    def sections(self) -> list[Section]:
        mean, fresh = interval(self.mean, self.ci95), counted(self.fresh_games, "fresh game")
        lines = [f"{self.rules.name}: `learned` averages {mean} on {fresh}, luck-adjusted."]
        if self.optimum is not None:
            gap, digits = self.optimum - self.mean, decimals(self.ci95)
            lines.append(
                f"That is {gap:.{digits}f} below the optimum of {self.optimum:.{digits}f}."
            )
        games = counted(self.games, "game")
        if self.seconds is None:
            lines.append(f"It had learned from {games} already. To learn again, give --force.")
        else:
            lines.append(f"It learned from {games}, in {duration_text(self.seconds)}.")
        return ["\n".join(lines)]


@shared_arguments
def learn(
    rules: RulesLike = None,
    *,
    games: int | None = None,
    seed: int = 0,
    force: bool = False,
    jobs: int | None = None,
) -> Learning:
    """Learn the values of a rule set from its own play, and cache them.

    The bot `learned` plays by them, and the tools use them where the rules have no table. After
    Ctrl-C, the same call continues.

    Args:
        games: How many games to learn from. By default, what a minute or two allows.
        force: Learn even if the rules have values from at least as many games, and replace those.

    Returns:
        The mean score of `learned` on fresh games, and the optimum if that is known.

    Raises:
        InputError: An argument is wrong, or the cache cannot be written.

    Example:
        >>> from yatzy_sim import learn
        >>> boxes = {"sixes": {"face": 6}, "chance": {"needs": "anything"}}
        >>> result = learn({"boxes": boxes}, games=2_000)
        >>> round(result.mean), round(result.optimum)
        (37, 37)
    """
    rules, seed = load_rules(rules), seed_number(seed)
    if games is not None:
        games = whole_number(games, "The number of games to learn from", 1, MAX_LEARNING_GAMES)
    games, network, seconds = games or default_games(rules), network_if_any(rules), None
    with ThreadPoolExecutor(job_count(jobs)) as threads:
        if force or not network or network.games < games:
            started = time.perf_counter()
            network = _trained(rules, games, seed, threads)
            seconds = time.perf_counter() - started
        judge = values_for(rules, jobs)
        fresh = min(max(default_games(rules) // 20, 100), _MOST_FRESH_GAMES)
        losses = _losses(network, judge, later_seed(seed), fresh, threads)
    optimum = judge.expected_score if judge.kind == "exact" else None
    ci95 = losses.ci95(0, mean_ci95 if optimum is None else loss_ci95) or 0
    mean = judge.expected_score - losses.mean(0)
    return Learning(rules, network.games, mean, ci95, fresh, optimum, network.digest, seconds)


def _trained(rules: Rules, games: int, seed: int, threads: Executor) -> StoredNetwork:
    check_writable(cache_folder())
    training = Training(rules, games, seed)
    if done := training.games_played:
        log.info(f"Continuing after {done:,} of {counted(games, 'game')}.")
    try:
        with progress_bar(f"Learning {rules.name}", games, "games", done) as advance:
            content = training.run(threads, advance).content
        write_values(rules, weights_path(rules), content)
    except KeyboardInterrupt as interrupt:
        done = training.games_played
        interrupt.add_note(f"It has learned from {done:,} games. The same command continues.")
        raise
    except OSError as error:
        raise InputError(f"Cannot save the values in {cache_folder()}: {error.strerror}.") from None
    training.draft.unlink(missing_ok=True)
    return use_weights(rules, content)


def _losses(
    network: Values, judge: Values, seed: int, games: int, threads: Executor
) -> RunningSums:
    """What each of the network's games falls short of the judge's mean, without the luck."""

    def play(numbers: range) -> Floats:
        regrets = Regrets(judge, numbers)
        engine.play(network.rules, [network], seed, np.array(numbers), [regrets])
        return judge.expected_score - regrets.adjusted

    size, sums = min(_GAMES_AT_ONCE, -(-games // 2)), RunningSums(1)
    with progress_bar("Playing fresh games", games, "games") as advance:
        for losses in threads.map(
            play, [range(games)[one:][:size] for one in range(0, games, size)]
        ):
            sums.add(losses[None])
            advance(len(losses))
    return sums
