"""A game as plain text, with a line for each turn, which a person can also type.

rules: scandinavian
Anna: 12556 keep 55 15556 keep 555 35555 fives
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from yatzy_sim.analysis.single_game import Event, SingleGame
from yatzy_sim.game.hands import Dice
from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.rules import Rules, read_dice
from yatzy_sim.game.rules_file import RulesLike, load_rules, rules_beside
from yatzy_sim.solver.tables import table_if_any
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.text import counted, plain_name
from yatzy_sim.support.text_files import read_text

UNNAMED = "you"

_RULES = re.compile(r"(?i)rules\s*[:=]\s*(.*?)(?:\s+#.*)?")
_QUOTED = r'"(?:[^"\\]|\\["\\])*"'
_PLAYER = re.compile(rf"({_QUOTED}|[^#]*?)\s*:\s*(?=\d)")
_WORD = re.compile(r"[^\s,;]+")
_DICE = re.compile(r"[\d-]+")
_KEEP, _NOTHING = ("keep", "kept", "hold"), ("nothing", "none")


class _Turn(NamedTuple):
    line: int
    player: str
    text: str


def game_text(game: SingleGame, names: Sequence[str], rules_source: str) -> str:
    """The game so far, with no die that is still to be seen."""
    lines = [f"rules: {rules_source}"]
    words: list[str] = []

    def end_line(seat: int) -> None:
        lines.append(" ".join([f"{_written_name(names[seat])}:"] * (len(names) > 1) + words))
        words.clear()

    for step in game.steps:
        verb, _, move = step.move.partition(" ")
        if verb == "score":
            words += [_digits(step.dice), game.rules.label(move, move.replace("_", " "))]
            end_line(step.seat)
        elif (kept := move.replace(" ", "")) != _digits(step.dice):
            words += [_digits(step.dice), "keep", kept]
    if game.decision and not game.awaits_roll:
        words.append(_digits(game.view.dice))
    if words:
        end_line(game.seat)
    return "\n".join(lines) + "\n"


def read_game(path: Path, rules: RulesLike = None) -> tuple[SingleGame, list[str]]:
    """The game of a file, and its players. Any `rules` that are given replace the file's."""
    turns: list[_Turn] = []
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        with _at(path, number):
            if stated := _RULES.fullmatch(line):
                if turns:
                    raise InputError("The rules must be named before the first turn.")
                rules = rules_beside(path, stated[1]) if rules is None else rules
            elif line and not line.startswith("#"):
                turns.append(_Turn(number, *_player_and_rest(line)))
    if not turns:
        raise InputError(f"{path} has no turn. Write one like: 12556 keep 55 15556 fives")
    rules, names = load_rules(rules), _first_round(turns)[:MAX_PLAYERS]
    table = table_if_any(rules, "The moves are not priced.")
    game = SingleGame(rules, 0, [True] * len(names), table)
    for turn in turns:
        with _at(path, turn.line):
            events = list(_events(rules, turn.text))
            _check_player(game, names, turn.player)
            for event in events:
                _check_roll(game, event)
                game.take(event)
            if events[-1].kind != "score" and turn is not turns[-1]:
                raise InputError("The turn has no box. Only the last line may be unfinished.")
    return game, names


@contextmanager
def _at(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def _player_and_rest(line: str) -> tuple[str, str]:
    if not (named := _PLAYER.match(line)):
        return UNNAMED, line
    is_quoted = re.fullmatch(_QUOTED, named[1])
    name = json.loads(named[1], strict=False) if is_quoted else named[1]
    if not (name := " ".join(name.split())).isprintable():
        raise InputError(f"The name {name!r} cannot be printed.")
    return name or UNNAMED, line[named.end() :]


def _first_round(turns: Sequence[_Turn]) -> list[str]:
    """The players, in the order of play."""
    names: dict[str, str] = {}
    for turn in turns:
        if plain_name(turn.player) in names:
            break
        names[plain_name(turn.player)] = turn.player
    return list(names.values())


def _check_player(game: SingleGame, names: Sequence[str], player: str) -> None:
    if not game.decision:
        raise InputError("The game is over: every box is filled.")
    if plain_name(player) != plain_name(names[game.seat]):
        raise InputError(
            f"{names[game.seat]} is to play, not {player}. The first round has "
            f"{', '.join(names)}{', and the table is full' * (len(names) == MAX_PLAYERS)}."
        )


def _check_roll(game: SingleGame, event: Event) -> None:
    if event.kind == "roll" and not game.awaits_roll:
        raise InputError("Every die was kept, so no roll can follow.")
    if event.kind != "roll" and game.awaits_roll:
        raise _bad_keep(game.rules)


def _events(rules: Rules, text: str) -> Iterator[Event]:
    words, box = _words_and_box(rules, text)
    parts: list[list[str]] = [[]]
    for word in words:
        if word in _KEEP:
            parts.append([])
        else:
            parts[-1].append(word)
    if not parts[0]:
        raise InputError("A turn starts with its first roll, as in: 12556 keep 55 15556 fives")
    if sum(map(len, parts[0])) >= 2 * rules.dice:
        raise InputError('Between two rolls, say what was kept: "keep 55" or "keep nothing".')
    yield Event("roll", read_dice("".join(parts[0])))
    for part in parts[1:]:
        yield from _hold_and_roll(rules, part)
    if box:
        yield Event("score", box=box)


def _words_and_box(rules: Rules, text: str) -> tuple[list[str], str]:
    """The words about the dice, and the box, if there is one. Its name may have digits or a #."""
    for stated in (text, *(text[: mark.start()] for mark in re.finditer("#", text))):
        words = list(_WORD.finditer(stated))
        for place, word in enumerate(words):
            box = stated[word.start() :]
            for spelling in (box, box.strip(" \t,;.")):
                if plain_name(spelling) in rules.places and "#" not in stated[: word.start()]:
                    return [_known_word(one[0]) for one in words[:place]], spelling
    plain = _WORD.findall(text.partition("#")[0])
    known = [_is_known(word.lower()) for word in plain]
    if known[:1] == [True] and False in known and not any(known[known.index(False) :][1:2]):
        rules.box_number(" ".join(plain[known.index(False) :]))  # which raises, with a guess
    return list(map(_known_word, plain)), ""


def _is_known(word: str) -> bool:
    return bool(_DICE.fullmatch(word)) or word in (*_KEEP, *_NOTHING)


def _known_word(word: str) -> str:
    if not _is_known(word.lower()):
        raise InputError(f"Cannot read {word!r}. Write a turn like: 12556 keep 55 15556 fives")
    return word.lower().replace("-", "")


def _hold_and_roll(rules: Rules, words: list[str]) -> Iterator[Event]:
    """The events of what follows "keep": the dice kept, and all the dice after the roll, if any."""
    groups = [word for word in words if word not in _NOTHING]
    digits = "".join(groups)
    has_roll = len(digits) > rules.dice or (digits and groups != words)
    # A roll is one word, or a word for each die. Anything else is a slip that could be misread.
    lengths = list(map(len, groups))
    is_whole = lengths[-1:] == [rules.dice] or lengths[-rules.dice :] == [1] * rules.dice
    if not words or ((has_roll or len(digits) == rules.dice) and not is_whole):
        raise _bad_keep(rules)
    yield Event("hold", read_dice(digits[: -rules.dice] if has_roll else digits))
    if has_roll:
        yield Event("roll", read_dice(digits[-rules.dice :]))


def _bad_keep(rules: Rules) -> InputError:
    dice = counted(rules.dice, "die", "dice")
    return InputError(f'After "keep" come the dice kept, or "nothing", and then all {dice}.')


def _digits(dice: Dice) -> str:
    return "".join(map(str, dice))


def _written_name(name: str) -> str:
    is_plain = re.fullmatch(r'[^"#:=]+', name) and name.lower() != "rules"
    return name if is_plain else json.dumps(name, ensure_ascii=False)
