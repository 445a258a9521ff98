"""How well the chance of winning is estimated, and how far `to-win` is from perfect endgames."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from experiments.findings import save, section, table, verdict
from yatzy_sim import Floats, Ints, Views, load_rules, solve
from yatzy_sim.coach.judged_game import Event, JudgedGame, with_win
from yatzy_sim.coach.move_values import win_shares
from yatzy_sim.game import engine
from yatzy_sim.game.state import Decision
from yatzy_sim.players.error_messages import ErrorWriter
from yatzy_sim.plugins.host import player_for
from yatzy_sim.solver.tables import table_for
from yatzy_sim.strategies import ToWin
from yatzy_sim.support.statistics import Z95

RULES = load_rules("scandinavian")
GAMES_BY_PLAYERS = {2: 100_000, 4: 30_000}
BATCH = 10_000
MOST_ERROR = 0.02
ENDGAMES, LAST_TURNS = 4_000, 4


def to_win() -> engine.Player:
    return player_for(ToWin(), ErrorWriter("to-win"))


def tenths(players: int, numbers: Ints) -> Floats:
    """[turn, tenth]: the count, and the predicted and real shares, of each turn's first moves."""
    predictions: list[tuple[int, int, Floats]] = []

    def predict(decision: Decision, moves: Ints) -> None:
        assert decision.cards
        if decision.rolls_made.max() == 1 and decision.kind == "hold":
            chances = solve(RULES).win_chances(Views(decision))
            predictions.append((decision.cards.seat, int(decision.turns[0]), chances))

    seats = engine.play(RULES, [to_win() for _ in range(players)], 0, numbers, [predict])
    totals = np.array([cards.total() for cards in seats])
    won = totals == totals.max(axis=0)
    sums = np.zeros((len(RULES.boxes), 10, 3))
    for seat, turn, chances in predictions:
        tenth = (chances * 10).astype(int).clip(0, 9)
        for column, weights in enumerate((None, chances, won[seat] / won.sum(axis=0))):
            sums[turn - 1, :, column] += np.bincount(tenth, weights, 10)
    return sums


def calibration(players: int, games: int) -> list[str]:
    batches = (np.arange(first, first + BATCH) for first in range(0, games, BATCH))
    by_turn = np.sum(Parallel(-1)(delayed(tenths)(players, one) for one in batches), axis=0)
    counts, predicted, real = by_turn.sum(axis=0).T
    rows = [
        [f"{tenth}0% to {tenth + 1}0%".removeprefix("0"), f"{count:,.0f}", f"{a:.1%}", f"{b:.1%}"]
        for tenth, (count, a, b) in enumerate(
            zip(counts, predicted / counts, real / counts, strict=True)
        )
    ]
    worst = np.abs((predicted - real) / counts).max()
    common = by_turn[:, :, 0] >= 5_000
    errors = np.abs(by_turn[:, :, 1] - by_turn[:, :, 2]) / by_turn[:, :, 0].clip(1) * common
    return [
        f"#### {players} players, {games:,} games",
        table(["Estimate", "Positions", "Predicted share", "Real share"], rows),
        f"The largest gap is {100 * worst:.1f} points, so the limit of {100 * MOST_ERROR:.0f} "
        f"{verdict(worst <= MOST_ERROR)}. Within a single turn, the largest gap in a tenth with "
        f"at least 5,000 positions is {100 * errors.max():.1f} points, in turn "
        f"{errors.max(axis=1).argmax() + 1}.",
    ]


def given_away(seed: int) -> Sequence[float]:
    """What `to-win` loses in each of its last turns. Its opponent is perfect in those turns."""
    game, bot = JudgedGame(RULES, seed, [False, False], table_for(RULES)), to_win()
    own_seat, losses = seed % 2, [0.0] * LAST_TURNS
    while game.decision:
        left = len(game.view.open)
        if game.player == own_seat or left > LAST_TURNS:
            is_judged = game.player == own_seat and left <= LAST_TURNS
            game.take(game.choice_of(bot))
            if is_judged:
                played = with_win(game.played[-1], game.answered[-1])
                assert played.exact and played.win_loss is not None
                losses[LAST_TURNS - left] += played.win_loss
        else:
            game.take(Event.of(next(iter(win_shares(game.view).of_move))))
    return losses


def endgames() -> list[str]:
    by_turn = np.array(Parallel(-1)(delayed(given_away)(seed) for seed in range(ENDGAMES)))
    names = [*map(str, range(LAST_TURNS, 0, -1)), "All four turns"]
    rows = [
        [name, f"{lost.mean():.3%} ± {Z95 * lost.std() / ENDGAMES**0.5:.3%}", f"{lost.max():.2%}"]
        for name, lost in zip(names, [*by_turn.T, by_turn.sum(axis=1)], strict=True)
    ]
    return [
        "### What `to-win` gives away",
        f"In {ENDGAMES:,} games, with seeds from 0 and alternating seats, `to-win` plays itself "
        f"until each side has {LAST_TURNS} boxes left. From there its opponent plays perfectly. "
        "Each of its own moves is charged the exact share of the win that it loses.",
        table(["Boxes left", "Share of the win lost in a game", "In the worst game"], rows),
    ]


if __name__ == "__main__":
    method = (
        "`to-win` plays itself under the Scandinavian rules with seed 0. After the first roll of "
        "every turn, `Solution.win_chances` predicts the mover's share of the win. Those positions "
        "are grouped by the prediction, and compared with how the games ended."
    )
    parts = [part for setting in GAMES_BY_PLAYERS.items() for part in calibration(*setting)]
    parts = ["### The estimate", method, *parts, *endgames()]
    save("winning", section("The chance of winning", "winning.head_to_head", *parts))
