"""What the page offers for getting better: a player's progress, practice, and the guide."""

import hashlib
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from yatzy_sim.analysis.review.habits import ANY_TIME, Habit
from yatzy_sim.analysis.review.losses import review_games
from yatzy_sim.coach.game_file import WrittenGame
from yatzy_sim.coach.game_record import DamagedGameError, Record
from yatzy_sim.coach.judged_game import Event
from yatzy_sim.coach.move_values import Move, advice_for, likely_endings, with_reasons
from yatzy_sim.game.moves import Choice
from yatzy_sim.game.rules import Rules, box_label
from yatzy_sim.play.outcome import worst_moves
from yatzy_sim.play.session import Session
from yatzy_sim.play.web_facts import Facts, game_facts, mistake_facts, move_facts
from yatzy_sim.play.web_store import Listed
from yatzy_sim.solver.learned.loading import kind_of, values_if_any
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import cache_folder
from yatzy_sim.support.text import plain_name
from yatzy_sim.support.version import VERSION

RECENT_GAMES = 20  # that show a player's habits and give the positions to practise

_HABITS, _POSITIONS, _BOXES = 3, 20, 3
_LEAST_TIMES = 2  # that a mistake is made before it is called a habit
_CLOSE_ENOUGH = 0.1  # points: an answer that loses less is right


def progress_facts(listing: Sequence[Listed], choice: str) -> Facts:
    """A person's finished games under one rule set, or only the `choices` if it is not clear whose.

    `choice` is one of the `choices`, or "KEY:SEAT" for the person and the rule set of that game.
    """
    played = _games_by_person_and_rules(listing)
    for title, own in played.items():
        if any(choice == f"{one.key}:{seat}" for one, _, seat in own):
            choice = title
    people = {plain_name(record.names[seat]) for (_, record, seat), *_ in played.values()}
    if not choice and len(people) == 1:
        choice = next(iter(played))
    if choice not in played:
        return {"choices": list(played)}
    games, positions = [], []
    unhelped: list[tuple[WrittenGame, int]] = []
    for one, record, seat in played[choice]:
        assert record.summary and record.summary.costs
        figures = {"total": record.summary.totals[seat], "cost": record.summary.costs[seat]}
        is_helped = record.names[seat] in record.helps
        games.append({"key": one.key, "date": one.date, "is_helped": is_helped, **figures})
        if len(games) <= RECENT_GAMES:
            with suppress(DamagedGameError):
                game = _finished(msgspec.json.encode(record)).game
                if not is_helped:
                    unhelped.append((WrittenGame(one.key, game, record.seats), seat))
                for move in worst_moves(game, seat):
                    positions.append((-(move.loss or 0), f"{one.key}/{move.event}"))
    found = review_games(unhelped).worst if unhelped else []
    habits = [habit for habit in found if round(habit.times * len(unhelped)) >= _LEAST_TIMES]
    return {
        "choices": list(played),
        "choice": choice,
        "values": kind_of(values_if_any(played[choice][0][1].rules())),
        "games": games[::-1],
        "recent": len(unhelped),
        "habits": [_habit_facts(habit, unhelped) for habit in habits[:_HABITS]],
        "practice": [position for _, position in sorted(positions)[:_POSITIONS]],
    }


def _games_by_person_and_rules(
    listing: Sequence[Listed],
) -> dict[str, list[tuple[Listed, Record, int]]]:
    """The finished games with the person's seat, under a title such as "Anna · yacht"."""
    played: dict[str, list[tuple[Listed, Record, int]]] = {}
    titles: dict[tuple[str, str], str] = {}  # by the person and the rules
    for one in listing:
        record = one.record
        if record and record.summary and record.summary.costs and not record.summary.round:
            for seat, player in enumerate(record.seats):
                if not player.bot:
                    whose = plain_name(player.name), record.rules().digest
                    title = f"{player.name} · {record.summary.card}"
                    if whose not in titles:  # two different rule sets may have one name
                        titles[whose] = f"{title} ({len(titles) + 1})" if title in played else title
                    played.setdefault(titles[whose], []).append((one, record, seat))
    return played


def _habit_facts(habit: Habit, games: Sequence[tuple[WrittenGame, int]]) -> Facts:
    example = habit.examples[0]
    (key, game, _), seat = games[example.game - 1]
    turn = [one for one in game.played if (one.seat, one.turn) == (seat, example.turn)]
    move = min(turn, key=lambda one: abs((one.loss or 0) - example.loss))
    return {
        "habit": habit.habit,
        "loss": habit.loss,
        "count": round(habit.times * len(games)),
        "when": None if habit.when == ANY_TIME else habit.when,
        "example": mistake_facts(game.rules, move) | {"key": key},
    }


@lru_cache(maxsize=2 * RECENT_GAMES)  # judging a game's moves for the win takes about a second
def _finished(record: bytes) -> Session:
    return Session(msgspec.json.decode(record, type=Record), {})


def practice_facts(record: Record, event: int, answer: Event | None) -> Facts:
    """The position before an event of a finished game, alone, and the verdict on an `answer`."""
    if _finished(msgspec.json.encode(record)).game.decision:
        raise InputError("Finish that game first.")
    session = Session(replace(record, events=record.events[:event]), {})
    game = session.game
    if not game.decision or game.awaits_roll or session.is_bots_turn or not game.values:
        raise InputError("There is no move to practise there.")
    facts = game_facts(session)
    facts |= {"players": [facts["players"][game.player] | {"help": [], "last": None}]}
    facts |= {"turn": facts["turn"] | {"seat": 0}, "can_undo": False, "has_coach": False}
    if answer:
        moves = with_reasons(game.view, advice_for(game.view))
        count = len(game.played)
        session.take(answer)
        if not (made := [one.choice for one in game.played[count:] if one.choice in moves]):
            raise InputError("Choose a hold or a box.")
        best, chosen = next(iter(moves)), made[0]
        facts["verdict"] = {
            "is_right": moves[chosen].loss < _CLOSE_ENOUGH,
            "moves": [
                _reasons(session.rules, one, moves[one]) for one in dict.fromkeys([best, chosen])
            ],
        }
    return facts


def _reasons(rules: Rules, move: Choice, valued: Move) -> Facts:
    endings = likely_endings(valued, lambda box: box_label(rules, box))
    figures = {key: vars(valued)[key] for key in ("value", "loss", "bonus_chance")}
    return move_facts(rules, move) | figures | {"endings": endings[:_BOXES]}


class Guides:
    """Writes a guide on a thread when it is first asked for, and keeps it in the cache."""

    def __init__(self) -> None:
        self._started: dict[Path, Future[object]] = {}

    def page(self, rules: Rules) -> Path | None:
        """The guide's page, or None while it is being written."""
        from yatzy_sim.guides.page import PAGE

        content = msgspec.json.encode([VERSION, rules.as_dict()])
        page = cache_folder() / "guides" / hashlib.sha256(content).hexdigest()[:24] / PAGE
        if page.is_file():
            return page
        new: Future[object] = Future()
        if self._started.setdefault(page, new) is new:
            threading.Thread(target=_write_guide, args=(rules, page, new), daemon=True).start()
        elif self._started[page].done():
            self._started.pop(page).result()  # raises its error; the next request tries again
        return None


def _write_guide(rules: Rules, page: Path, done: Future[object]) -> None:
    from yatzy_sim.guides.page import guide

    try:
        done.set_result(guide(rules, out=page.parent))
    except Exception as error:
        done.set_exception(error)
