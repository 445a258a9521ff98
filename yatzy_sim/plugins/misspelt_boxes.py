"""Finding the names in a bot's source code that are almost, but not quite, the name of a box.

Such a bot raises no error. For example, `"yahtzee" in view.open` is simply never true.
"""

import ast
import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress

from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import built_in_names, load_rules
from yatzy_sim.support.text import plain_name

_ABOUT_BOXES = re.compile(r"\b(open|options|card|box|boxes|box_number)\b")


def misspelt_boxes(sources: Iterable[bytes], rules: Rules) -> dict[str, str]:
    """Map each misspelt name to the likely box. The boxes of other rule sets are not reported."""
    names = {name for source in sources for name in _box_names(source)}
    # A bot for one column that asks for "ones" would never get it here, so that is reported.
    others = [] if rules.columns else built_in_names()
    return {
        name: nearest
        for name in sorted(names.difference(rules.boxes))
        for spelling in difflib.get_close_matches(plain_name(name), rules.box_indexes, n=1)
        if (nearest := rules.boxes[rules.box_indexes[spelling]]) not in names
        and not any(name in load_rules(other).boxes for other in others)
    }


def _box_names(source: bytes) -> Iterator[str]:
    """The strings that the code compares with something about boxes, or looks up in it."""
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Compare(left=ast.Constant(), ops=[ast.In() | ast.NotIn()]) if any(
                    isinstance(one, ast.Name) and one.id == "box" for one in node.comparators
                ):
                    continue  # as in `"straight" in box`, which looks for a part of the name
                case ast.Compare():
                    parts = [node.left, *node.comparators]
                case ast.Subscript():
                    parts = [node.value, node.slice]
                case ast.Call(func=ast.Attribute(attr="get" | "index" | "box_number")):
                    parts = [node.func, *node.args[:1]]
                case _:
                    continue
            items = [item for part in parts for item in getattr(part, "elts", [part])]
            others = (ast.unparse(item) for item in items if not isinstance(item, ast.Constant))
            if any(map(_ABOUT_BOXES.search, others)):
                texts = (item.value for item in items if isinstance(item, ast.Constant))
                yield from (text for text in texts if isinstance(text, str))
