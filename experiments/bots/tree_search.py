from math import inf, log, sqrt

from yatzy_sim import Game, Strategy, View


def promise(results: list[float], tries: int) -> float:
    return sum(results) / len(results) + 8 * sqrt(log(tries) / len(results)) if results else inf


class TreeSearch(Strategy):
    """Spend each pass on the holds that have done best, or have seldom been tried."""

    def choose_hold(self, view: View) -> tuple[int, ...]:
        tree: dict[object, dict[tuple[int, ...], list[float]]] = {}  # each hold's results

        def one_pass(game: Game) -> float:
            here = game.view
            if (key := (here.dice, here.rolls_left)) not in tree or not here.rolls_left:
                holds = [move for move in game.moves if not isinstance(move, str)]
                tree[key] = {hold: [] for hold in (*holds, here.dice)}
                return max(self.gains(here).values())
            node, tries = tree[key], sum(map(len, tree[key].values()))
            game.play(hold := max(node, key=lambda hold: promise(node[hold], tries)))
            node[hold].append(max(self.gains(here).values()) if hold == key[0] else one_pass(game))
            return node[hold][-1]

        start = Game.at(view)
        for _ in range(500):
            one_pass(start.copy(seed=view.rng.randrange(10**9)))
        return max(root := tree[view.dice, view.rolls_left], key=lambda hold: len(root[hold]))

    def choose_box(self, view: View) -> str:
        return max(gains := self.gains(view), key=lambda box: gains[box])

    def gains(self, view: View) -> dict[str, float]:
        pars = dict(zip(view.rules.boxes, 0.4 * view.rules.points.max(axis=0), strict=True))
        return {box: points - pars[box] for box, points in view.options.items()}
