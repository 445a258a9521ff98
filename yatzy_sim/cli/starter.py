"""The starter bots that `yatzy-sim new` writes."""

import keyword
import re
from pathlib import Path

from yatzy_sim.support.errors import InputError, quote
from yatzy_sim.support.files import writing_to
from yatzy_sim.support.text import name_words

_PLAIN = '''\
from yatzy_sim import Strategy, View


class {name}(Strategy):
    """Collect one face, and take the most points."""

    # An annotated field is a parameter. Try: yatzy-sim sweep {file} --param high=0,0.1,0.3
    high: float = 0.1

    def choose_hold(self, view: View) -> list[int]:
        # view.dice is sorted, as in (2, 3, 5, 5, 6), and view.counts[5] is then 2.
        face = max(view.dice, key=lambda face: view.counts[face] + self.high * face)
        return [face] * view.counts[face]

    def choose_box(self, view: View) -> str:
        # view.options maps each legal box to the points that the dice score there.
        return max(view.options, key=lambda box: view.options[box])
'''

_BATCH = '''\
import numpy as np

from yatzy_sim import BatchStrategy, Bools, Ints, Views


class {name}(BatchStrategy):
    """Collect one face, and take the most points."""

    # An annotated field is a parameter. Try: yatzy-sim sweep {file} --param high=0,0.1,0.3
    high: float = 0.1

    def choose_holds(self, views: Views) -> Bools:
        # Every array has a row per game: views.counts is (n, 6), and views.dice is (n, 5).
        faces = 1 + np.argmax(views.counts + self.high * np.arange(1, 7), axis=1)
        return views.dice == faces[:, None]

    def choose_boxes(self, views: Views) -> Ints:
        # views.points and views.legal have a column for each box in views.rules.boxes.
        return np.where(views.legal, views.points, -1).argmax(axis=1)
'''

_VALUE = '''\
from yatzy_sim import Floats, States, ValueStrategy


class {name}(ValueStrategy):
    """An open box is worth a share of its best score, and the bonus is worth keeping in reach."""

    # An annotated field is a parameter. Try: yatzy-sim sweep {file} --param share=0.3,0.4,0.5
    share: float = 0.4

    def value(self, states: States) -> Floats:
        # The points still to come between two turns. The rolls are then planned for you.
        # Every array has a row per state: states.open is (n, boxes), and the others are (n,).
        rules, needed = states.rules, states.bonus_needed
        boxes = states.open @ (self.share * rules.points.max(axis=0))
        chance = (2 - 2.5 * needed / (states.upper_room + 1)).clip(0, 1) * (needed > 0)
        points: Floats = boxes + chance * rules.bonus_points
        return points
'''

_SEARCH = '''\
from yatzy_sim import Strategy, View, rollouts


class {name}(Strategy):
    """Try each move, let a simple bot finish the game many times, and take the best move."""

    # An annotated field is a parameter. Try: yatzy-sim tournament {file}:games=400 --games 100
    games: int = 100
    policy: str = "greedy"

    def best_move(self, view: View) -> str | tuple[int, ...]:
        # A move is the faces to hold, the name of a box, or "announce BOX".
        return rollouts(view, self.policy, self.games, view.rng.randrange(10**9))[0].move

    def announce(self, view: View) -> str | None:
        # Only rules such as yamb ask this.
        verb, _, box = str(self.best_move(view)).partition(" ")
        return box if verb == "announce" else None

    def choose_hold(self, view: View) -> tuple[int, ...]:
        move = self.best_move(view)
        return view.dice if isinstance(move, str) else move  # to choose a box, hold every die

    def choose_box(self, view: View) -> str:
        return str(self.best_move(view))
'''

_JAVASCRIPT = """\
// Collect one face, and take the most points. Play it as "exec:node {file}".
// Print with console.error, since stdout is for the answers.

function chooseHold(view) {{
  // view.dice is sorted, as in [2, 3, 5, 5, 6], and view.counts[5] is then 2.
  const counts = view.counts;
  const face = view.dice.reduce((best, die) => (counts[die] >= counts[best] ? die : best));
  return view.dice.filter((die) => die === face);
}}

function chooseBox(view) {{
  // view.options maps each legal box to the points that the dice score there.
  const points = view.options;
  return Object.keys(points).reduce((best, box) => (points[box] > points[best] ? box : best));
}}

// The first line has the rules. Each later one is a list of questions, and gets a list of answers.
let rules;
import("node:readline").then((readline) =>
  readline.createInterface({{ input: process.stdin }}).on("line", (line) => {{
    const message = JSON.parse(line);
    if (rules === undefined) {{
      rules = message.rules;
    }} else {{
      const answers = message.map((view) => (view.ask === "hold" ? chooseHold : chooseBox)(view));
      console.log(JSON.stringify(answers));
    }}
  }}),
);
"""

_STARTERS = {
    "plain": _PLAIN,
    "batch": _BATCH,
    "value": _VALUE,
    "search": _SEARCH,
    "javascript": _JAVASCRIPT,
}


def write_starter(name: str, kind: str) -> Path:
    """Write a new bot's file: for `my-bot`, the class `MyBot` in `my_bot.py`."""
    given = Path(name.strip())
    suffix = ".js" if kind == "javascript" else ".py"
    is_file = given.suffix.lower() == suffix
    words = name_words(given.stem if is_file else given.name)
    class_name = "".join(word[:1].upper() + word[1:] for word in words)
    imports = _STARTERS[kind].rpartition("\nclass ")[0]
    is_taken = class_name in re.findall(r"\w+", imports)
    if not class_name.isidentifier() or keyword.iskeyword(class_name) or is_taken:
        raise InputError(
            f"{quote(name)} cannot name a bot. Use letters, digits and hyphens, as in my-bot."
        )
    path = given if is_file else given.with_name("_".join(filter(None, words)).lower() + suffix)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(_STARTERS[kind].format(name=class_name, file=path.name))
        except FileExistsError:
            raise InputError(f"{path} exists already. Choose another name.") from None
    return path
