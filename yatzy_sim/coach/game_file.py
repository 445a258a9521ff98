"""Writing and reading game files: plain text with one line for each turn, as in this example.

rules: scandinavian
Anna: 12556 keep 55 15556 keep 555 35555 fives
Anna: final 23456 large straight

An announcement follows the first roll, as in "12555 announce fives_announced keep 555 ...".
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from yatzy_sim.coach.game_record import Record, Seat
from yatzy_sim.coach.judged_game import Event, JudgedGame
from yatzy_sim.game.hands import Dice, read_dice, with_digits
from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.moves import Announce, Hold, Score
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.rules_file import RulesLike, load_rules, rules_beside
from yatzy_sim.lineup.registry import Folders, Registry
from yatzy_sim.plugins.entrant import naming
from yatzy_sim.solver.learned.loading import values_if_any
from yatzy_sim.support.errors import InputError, quote, unknown
from yatzy_sim.support.files import read_text
from yatzy_sim.support.runtime import log
from yatzy_sim.support.text import counted, is_printable, listed, plain_name

UNNAMED = "you"
MAX_LINE = 4_000

_QUOTED = r'"(?:[^"\\]|\\["\\])*"'
_RULES = re.compile(rf"(?i)rules\s*+[:=]\s*+({_QUOTED}|[^#]*?)\s*+(?:#.*)?")
_PLAYER = re.compile(rf"({_QUOTED}|[^#]*?)\s*+:\s*+(?=[\d⚀-⚅]|(?i:final))")
_FINAL = re.compile(r"(?i)^final\s*+(?=[\d⚀-⚅])")
_TURN_NUMBER = re.compile(r"^\d{1,2}[.)]\s*(?=.*[\d⚀-⚅])")  # as in "1. Anna: 12556 ..."
_WORD = re.compile(r"[^\s,;]+")
_DICE = re.compile(r"[\d-]+")
_LONGEST_BOX = 200  # characters, with any spaces in it
_ANNOUNCE = re.compile(r"(?i)(?<![^\s,;])announce[\s,;]+")
_EXAMPLE = "12556 keep 55 15556 fives"
_KEEP, _NOTHING = ("keep", "kept", "hold"), ("nothing", "none")


class _Turn(NamedTuple):
    line: int
    player: str
    text: str


def game_text(game: JudgedGame, names: Sequence[str], rules_source: str) -> str:
    """The game so far as a game file. It shows no dice that the players have not seen."""
    lines = [f"rules: {_quoted(rules_source)}"]
    words: list[str] = []

    def end_line(seat: int) -> None:
        if len(names) > 1:
            words.insert(0, f"{_quoted(names[seat])}:")
        lines.append(" ".join(words))
        words.clear()

    def add(dice: Dice, *move: str) -> None:
        has_dice = words[-2:-1] == ["announce"]  # they are the same before and after that
        words.extend(move if has_dice else (_digits(dice), *move))

    for played in game.played:
        move = played.choice
        if isinstance(move, Score):
            add(played.dice, game.rules.label(move.box, move.box.replace("_", " ")))
            end_line(played.seat)
        elif isinstance(move, Announce) and move.box:
            add(played.dice, "announce", move.box)
        elif isinstance(move, Hold) and not move.stops:
            add(played.dice, "keep", _digits(move.dice) or "nothing")
    if game.decision and not game.awaits_roll:
        add(game.view.dice)
    if words:
        end_line(game.player)
    return "\n".join(lines) + "\n"


class WrittenGame(NamedTuple):
    """A game that people have played, and the file that it is from."""

    file: str
    game: JudgedGame
    seats: list[Seat]


def judges_only_boxes(games: Sequence[tuple[WrittenGame, int]]) -> bool:
    """True if every turn of the given seat in each game is written with `final`."""
    return all(one.game.final_turns[seat] == len(_boxes_of(one, seat)) > 0 for one, seat in games)


def what_is_missing(games: Sequence[tuple[WrittenGame, int]]) -> list[str]:
    """Sentences on what these games do not say about the play of the given seat in each."""
    final = sum(one.game.final_turns[seat] for one, seat in games)
    turns, notes = sum(len(_boxes_of(one, seat)) for one, seat in games), []
    if final:
        where = "" if judges_only_boxes(games) else f" in {final:,} of {counted(turns, 'turn')}"
        notes.append(
            f"Only the boxes were judged{where}, because `final` does not say what was held. "
            "The whole loss is likely to be larger."
        )
    if exported := {one.file: None for one, seat in games if _is_in_sheet_order(one, seat)}:
        notes.append(
            f"Is the order of the score sheet really the order of play in {listed(exported)}? If "
            "not, the losses mean nothing: put the lines in the order in which they were played."
        )
    return notes


def _boxes_of(written: WrittenGame, seat: int) -> list[str]:
    moves = (one.choice for one in written.game.played if one.seat == seat)
    return [move.box for move in moves if isinstance(move, Score)]


def _is_in_sheet_order(written: WrittenGame, seat: int) -> bool:
    """True for a whole game with no hold that runs down a score sheet, as apps export one.

    Printed ones differ a little, so each box may be one line from its place.
    """
    rules, boxes = written.game.rules, _boxes_of(written, seat)
    moves = [one.choice for one in written.game.played if one.seat == seat]
    has_holds = any(isinstance(move, Hold) and not move.stops for move in moves)
    is_ordered = all(abs(rules.boxes.index(box) - turn) <= 1 for turn, box in enumerate(boxes))
    is_whole = len(boxes) == len(rules.boxes) > 1
    is_forced = rules.forced_order or any(column.order != "free" for column in rules.columns)
    return is_whole and is_ordered and not (has_holds or is_forced)


def is_game_file(given: object, plugins: Folders = ()) -> bool:
    """True for any file, or any name that ends in .txt, that is not a bot."""
    path = os.fspath(given) if isinstance(given, str | os.PathLike) else ""
    is_file = os.path.isfile(path) or re.fullmatch(r"(?i)[^:=]*\.txt", path)  # noqa: PTH113
    return bool(is_file) and not path.lower().endswith(".py") and not Registry(plugins).knows(path)


def read_games(paths: Sequence[Path], rules: RulesLike) -> list[WrittenGame]:
    """Read files and folders of games, and keep those of `rules`, or of the commonest rules."""
    if len(paths) == 1 and not paths[0].is_dir():
        return [read_game(paths[0], rules)]
    games: list[WrittenGame] = []
    for path in paths:
        for file in (
            sorted([*path.glob("*.[tT][xX][tT]"), *path.glob("*.json")])
            if path.is_dir()
            else [path]
        ):
            try:
                games.append(read_game(file, default=rules))
            except InputError as error:
                if file == path:
                    raise
                log.warning(f"Skipping a file that is no game. {error}")
    counts = Counter(one.game.rules for one in games)
    kept = load_rules(rules) if rules is not None or not games else counts.most_common(1)[0][0]
    if not counts[kept]:
        raise InputError(f"There is no game of {kept.name} in {', '.join(map(str, paths))}.")
    if others := len(games) - counts[kept]:
        log.warning(
            f"Leaving out {counted(others, 'game')} of other rule sets. Choose one with --rules."
        )
    return [one for one in games if one.game.rules == kept]


def read_game(path: Path, rules: RulesLike = None, default: RulesLike = None) -> WrittenGame:
    """Read a game file, or a game that the page keeps.

    `rules` overrides a game file's own, and `default` is for a file that names none.
    """
    if path.suffix == ".json":
        record = Record.read(path)
        with naming(str(path)):
            own = record.rules()
            if rules is not None and load_rules(rules) != own:
                raise InputError(f"It was played under {own.name}. Leave out --rules.")
            game = record.replayed(own, values_if_any(own, "The moves are not evaluated."))
        return WrittenGame(str(path), game, record.seats)
    if (text := read_text(path)).lstrip().startswith("{"):
        raise InputError(f"{path} is JSON. If it is a game that the page keeps, name it *.json.")
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    written = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if written and (stated := _RULES.fullmatch(written[0][1])):
        number, _ = written.pop(0)
        with naming(f"{path}, line {number}"):
            rules = rules_beside(path, _unquoted(stated[1])) if rules is None else rules
    for number, line in written:
        if len(line) > MAX_LINE:
            raise InputError(f"{path}, line {number}: A turn has at most {MAX_LINE:,} characters.")
    if not written:
        raise InputError(f"{path} has no turn. Write one like: {_EXAMPLE}")
    rules = load_rules(default if rules is None else rules)
    turns = [
        _Turn(number, *_player_and_rest(rules, _TURN_NUMBER.sub("", line)))
        for number, line in written
    ]
    names = _first_round(turns)[:MAX_PLAYERS]
    values = values_if_any(rules, "The moves are not evaluated.")
    game = JudgedGame(rules, 0, [True] * len(names), values)
    for turn in turns:
        with naming(f"{path}, line {turn.line}"):
            events = list(_events(rules, turn.text))
            _check_player(game, names, turn.player)
            for event in events:
                _check_roll(game, event)
                game.take(event)
            if events[-1].kind != "score" and turn is not turns[-1]:
                raise InputError("The turn has no box. Only the last line may be unfinished.")
    return WrittenGame(str(path), game, [Seat(name or UNNAMED) for name in names])


def _player_and_rest(rules: Rules, line: str) -> tuple[str, str]:
    roll = rf"(?i)(final\s*)?(\d[\s,-]*){{{rules.dice}}}(?![\d\s]*:)"
    if re.match(roll, with_digits(line)) or not (named := _PLAYER.match(line)):
        return "", line
    return " ".join(_unquoted(named[1]).split()), line[named.end() :]


def _first_round(turns: Sequence[_Turn]) -> list[str]:
    """The players, in the order of play."""
    names: dict[str, str] = {}
    for turn in turns:
        if plain_name(turn.player) in names:
            break
        names[plain_name(turn.player)] = turn.player
    return list(names.values())


def _check_player(game: JudgedGame, names: Sequence[str], player: str) -> None:
    if not is_printable(player):
        raise InputError(f"The name {quote(player)} cannot be printed.")
    if len(names) > 1 and not player:
        raise InputError("The game has several players, so the line must start with a name.")
    if game.decision and plain_name(player) != plain_name(names[game.player]):
        due = names[game.player]
        message = f"{due} is to play, not {player}. The first round has {', '.join(names)}."
        if len(names) == MAX_PLAYERS:
            message += f" A game has at most {MAX_PLAYERS} players."
        raise InputError(message)


def _check_roll(game: JudgedGame, event: Event) -> None:
    if event.kind == "roll" and game.decision and not game.awaits_roll:
        raise InputError("Every die was kept, so no roll can follow.")
    if event.kind in ("announce", "hold", "score") and game.awaits_roll:
        raise _bad_keep(game.rules)


def _events(rules: Rules, text: str) -> Iterator[Event]:
    if _RULES.fullmatch(text):
        raise InputError("The rules are named once, before the first turn.")
    text, is_final = _FINAL.subn("", text)
    text, announced = _without_announcement(rules, " ".join(text.split()))
    words, box = _words_and_box(rules, text)
    if is_final and set(words) & set(_KEEP):
        raise InputError('After "final" come only the last dice and the box: final 35555 fives')
    parts: list[list[str]] = [[]]
    for word in words:
        if word in _KEEP:
            parts.append([])
        elif undashed := word.replace("-", ""):
            parts[-1].append(undashed)
    if not parts[0]:
        raise InputError(f"A turn starts with its first roll, as in: {_EXAMPLE}")
    if sum(map(len, parts[0])) >= 2 * rules.dice:
        raise InputError('Between two rolls, say what was kept: "keep 55" or "keep nothing".')
    first = read_dice("".join(parts[0]))
    yield Event("final", first, announced or box) if is_final else Event("roll", first)
    if announced and not is_final:
        yield Event("announce", box=announced)
    for part in parts[1:]:
        yield from _hold_and_roll(rules, part)
    if box:
        yield Event("score", box=box)


def _without_announcement(rules: Rules, text: str) -> tuple[str, str]:
    """Split a turn into the rest of its text, and the box that it announces, if any."""
    found = _ANNOUNCE.search(text.partition("#")[0])
    if not (rules.announces and found) or re.search(r"[^\W\d]", text[: found.start()]):
        return text, ""
    before, after = text[: found.start()], text[found.end() :]
    if after.partition(" ")[0].lower() in _NOTHING:
        return before + after.partition(" ")[2], ""
    for word in reversed(list(_WORD.finditer(after[:_LONGEST_BOX]))):
        if _is_box(rules, after[: word.end()]):
            return before + after[word.end() :], after[: word.end()]
    raise InputError(unknown("box", after.partition(" ")[0], map(rules.label, rules.boxes)))


def _is_box(rules: Rules, name: str) -> bool:
    """True for the name of a box, or with columns of a row."""
    return any(plain_name(name) in one.box_indexes for one in (rules, rules.one_column))


def _words_and_box(rules: Rules, text: str) -> tuple[list[str], str]:
    """Split a turn into the words about the dice, and the box if there is one."""
    words = list(_WORD.finditer(text.partition("#")[0]))
    known = list(takewhile(_is_about_dice, (with_digits(word[0].lower()) for word in words)))
    # A box's name may start with a number or have a #, so each start and each end is tried.
    ends = [len(text), *(mark.start() for mark in re.finditer("#", text))]
    # Where each die is a word, the shortest name wins: "6 6 5 4 1 pair" does not end in "1 pair".
    starts = list(enumerate(words[: len(known) + 1]))
    is_spaced = all(len(word) == 1 for word in known if word.isdigit())
    for count, word in reversed(starts) if is_spaced else starts:
        for end in (end for end in ends if 0 < end - word.start() < _LONGEST_BOX):
            for box in (text[word.start() : end], text[word.start() : end].strip(" \t,;.")):
                if _is_box(rules, box):
                    return known[:count], box
    rest = " ".join(word[0] for word in words[len(known) :])
    if rules.announces and rest.lower().startswith("announce"):
        raise InputError("A box is announced just after the first roll, before any dice are kept.")
    if rest and known:
        raise InputError(unknown("box", rest, map(rules.label, rules.boxes)))
    return known, ""


def _is_about_dice(word: str) -> bool:
    return bool(_DICE.fullmatch(word)) or word in (*_KEEP, *_NOTHING)


def _hold_and_roll(rules: Rules, words: list[str]) -> Iterator[Event]:
    """The events of what follows "keep": the dice kept, and all the dice after the roll, if any."""
    # A roll is one word, or a word for each die. Anything else could be misread, and is refused.
    kept, rolled = words, []
    for size in (1, rules.dice):
        if len(words) > size and list(map(len, words[-size:])) == [rules.dice // size] * size:
            kept, rolled = words[:-size], words[-size:]
    digits = "" if len(kept) == 1 and kept[0] in _NOTHING else "".join(kept)
    if not kept or len(digits) > rules.dice or re.search(r"\D", digits):
        raise _bad_keep(rules)
    if len(digits) == rules.dice and len(kept) not in (1, rules.dice):
        raise _bad_keep(rules)
    yield Event("hold", read_dice(digits))
    if rolled:
        yield Event("roll", read_dice("".join(rolled)))


def _bad_keep(rules: Rules) -> InputError:
    dice = counted(rules.dice, "die", "dice")
    return InputError(f'After "keep" come the dice kept, or "nothing", and then all {dice}.')


def _digits(dice: Dice) -> str:
    return "".join(map(str, dice))


def _quoted(name: str) -> str:
    """The name, in quotes if it could be misread without them."""
    is_plain = re.fullmatch(r'[^\d"#:=][^"#:=]*', name) and name.lower() != "rules"
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _unquoted(text: str) -> str:
    return json.loads(text, strict=False) if re.fullmatch(_QUOTED, text) else text
