from yatzy_sim import Game, Strategy, View, outcomes

Dice = tuple[int, ...]


class Expectimax(Strategy):
    """Try every hold and every roll, to the end of the turn."""

    def best_move(self, view: View) -> str | Dice:
        pars = dict(zip(view.rules.boxes, 0.4 * view.rules.points.max(axis=0), strict=True))
        known: dict[tuple[Dice, int], float] = {}  # of holds and of hands, by the rolls left

        def value(game: Game, move: str | Dice) -> float:
            if isinstance(move, str):
                (after := game.copy()).play(move)
                return float(after.totals[0] - pars[move])
            if (key := (move, game.view.rolls_left)) not in known:
                rolls = outcomes(move, view.rules).items()
                known[key] = sum(chance * rolled(game, move, dice) for dice, chance in rolls)
            return known[key]

        def rolled(game: Game, hold: Dice, dice: Dice) -> float:
            if (key := (dice, game.view.rolls_left - 1)) not in known:
                (after := game.copy()).play(hold, dice)
                known[key] = max(value(after, move) for move in after.moves)
            return known[key]

        start = Game.at(view)
        return max(start.moves, key=lambda move: value(start, move))

    def choose_hold(self, view: View) -> Dice:
        return view.dice if isinstance(move := self.best_move(view), str) else move

    def choose_box(self, view: View) -> str:
        return str(self.best_move(view))
