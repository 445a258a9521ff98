"""What a run asks of its entrants as a whole."""

from collections import Counter
from collections.abc import Sequence

from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import shell_words

MAX_ENTRANTS = 256


def check_lineup(entrants: Sequence[Entrant], unloaded: Sequence[str] = ()) -> None:
    names = [*(entrant.name for entrant in entrants), *unloaded]
    if len(names) > MAX_ENTRANTS:
        raise InputError(f"A run takes at most {MAX_ENTRANTS} entrants, not {len(names):,}.")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        first, second, *_ = (entrant for entrant in entrants if entrant.name == name)
        example = (
            shell_words(f"old={first.spec}", f"new={second.spec}")
            if first.spec and second.spec
            else f'{{"old": {first.expression}, "new": {second.expression}}}'
        )
        raise InputError(f"Two entrants are called {name}. Give them labels, as in: {example}")
