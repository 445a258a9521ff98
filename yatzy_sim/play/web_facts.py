"""The JSON that the page gets. It has no game logic, and never sees an unfinished game's seed."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from yatzy_sim.bots.view import View
from yatzy_sim.coach.judged_game import JudgedGame, PlayedMove
from yatzy_sim.game.box_words import box_rule
from yatzy_sim.game.columns import column_notes
from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.moves import Announce, Choice, Hold
from yatzy_sim.game.rules import JOKERS, Rules, box_label, rules_summary
from yatzy_sim.game.schema import MAX_NAME
from yatzy_sim.game.scoring import short_steps_text
from yatzy_sim.game.state import Cards
from yatzy_sim.play.best_scores import best_score
from yatzy_sim.play.grid_cards import column_titles, grid_lines
from yatzy_sim.play.outcome import ShownCard, last_box, outcome_of
from yatzy_sim.play.session import Offer, Session, can_play
from yatzy_sim.play.web_store import Listed
from yatzy_sim.play.win_chances import win_chances
from yatzy_sim.solver.learned.loading import kind_of, no_values_reason
from yatzy_sim.solver.tables import is_at_hand

Facts = dict[str, Any]

_HINTS = 4


def lobby_facts(offer: Offer, listing: Sequence[Listed]) -> Facts:
    return {
        "rule_sets": {name: rules_summary(rules) for name, rules in offer.rule_sets.items()},
        "bots": {name: bot.description.summary for name, bot in offer.bots.items()},
        "bots_for": {
            key: [name for name, bot in offer.bots.items() if can_play(bot, rules)]
            for key, rules in offer.rule_sets.items()
        },
        "guides": [
            name for name, rules in offer.rule_sets.items() if not rules.grid and is_at_hand(rules)
        ],
        "seats": offer.seats,
        "own_dice": offer.own_dice,
        "is_shared": offer.is_shared,
        "max_players": MAX_PLAYERS,
        "max_name": MAX_NAME,
        "games": list(map(_listed, listing)),
    }


def game_facts(session: Session) -> Facts:
    rules, record, game = session.rules, session.record, session.game
    return {
        "version": record.version,
        "rules_name": rules.name,
        "boxes": [
            {
                "name": box.name,
                "label": box_label(rules.one_column, box.name),
                "rule": box_rule(box),
                "is_upper": bool(box.face),
            }
            for box in rules.definitions
        ],
        "dice": rules.dice,
        "rounds": len(rules.boxes),
        "bonus": short_steps_text(rules.bonus),
        "titles": column_titles(rules) if rules.grid else None,
        "notes": " ".join(column_notes(rules.columns)),
        "has_extra_yatzy": bool(rules.extra_yatzy),
        "has_saved_rolls": rules.saved_rolls,
        "own_dice": record.own_dice,
        "best": _best(session),
        "helped": bool(record.helps),
        "values": kind_of(game.values),
        "has_coach": bool(game.values),
        "no_values_reason": None if game.values else no_values_reason(rules),
        "can_undo": session.can_undo,
        "players": [
            asdict(seat)
            | asdict(ShownCard.of(cards))
            | {
                "lines": _lines(cards) if rules.grid else None,
                "last": _last_turn(game, index),
                "saved_rolls": _saved_rolls(game, index),
                "help": record.helps.get(seat.name, []),
            }
            for index, (seat, cards) in enumerate(zip(record.seats, game.cards, strict=True))
        ],
        "turn": _turn(session) if game.decision else None,
        "ending": None if game.decision else _ending(session),
    }


def _lines(cards: Cards) -> list[Facts]:
    def cell(figure: int | None, box: str | None) -> Facts:
        return {"figure": figure, "box": box, "label": box and box_label(cards.rules, box)}

    return [
        line._asdict() | {"cells": [cell(*one) for one in line.cells]} for line in grid_lines(cards)
    ]


def hint_facts(session: Session) -> list[Facts]:
    """The best few moves. With opponents they go by the win, and include the best for points."""
    hints = session.hints()
    for_points = min(hints, key=lambda hint: hint.move.loss)
    shown = hints[:_HINTS] if for_points in hints[:_HINTS] else [*hints[: _HINTS - 1], for_points]
    return [
        move_facts(session.rules, choice)
        | {"value": move.value, "loss": move.loss, "win": move.win, "win_text": win_text}
        for choice, move, win_text in shown
    ]


def _best(session: Session) -> int | None:
    """The best score of the person who is to play, or of the only person in the game."""
    people = [seat.name for seat in session.record.seats if not seat.bot]
    if session.game.decision and not session.is_bots_turn:
        people = [session.record.names[session.game.player]]
    return best_score(session.rules, people[0]) if len(people) == 1 else None


def _listed(game: Listed) -> Facts:
    facts, record = {"key": game.key, "date": game.date, "is_damaged": not game.record}, game.record
    if not record or not record.summary:
        return facts | {"rules": "", "names": [], "round": None}
    players = {"names": record.names, "seats": record.seats, "helped": list(record.helps)}
    return facts | asdict(record.summary) | {"rules": record.summary.card} | players


def _turn(session: Session) -> Facts:
    game = session.game
    assert game.decision
    is_rolled = not game.awaits_roll and not session.is_bots_turn
    return {
        "seat": game.player,
        "round": game.view.turn,
        "roll": int(game.decision.rolls_made[0]),
        "rolls_left": game.view.rolls_left,
        "held": game.held,
        "dice": game.view.dice if is_rolled else None,
        "options": dict(game.view.options) if is_rolled else {},
        "announceable": game.announceable if is_rolled else [],
        "must_announce": is_rolled and game.must_announce,
        "announced": game.view.announced,
        "note": (_announcing_note(game) or _yatzy_note(game.view)) if is_rolled else "",
    }


def _announcing_note(game: JudgedGame) -> str:
    if box := game.view.announced:
        return f"Announced: {_announced_label(game.rules, box)}. The turn ends there."
    if game.must_announce:
        return "Nothing else is open, so press Say in a box to announce it."
    is_new = game.announceable and game.view.turn == 1
    return "To announce a box, press its Say before you roll again." if is_new else ""


def _announced_label(rules: Rules, box: str) -> str:
    """A box's label, without its column if there is only one to announce in."""
    if box and sum(column.announce for column in rules.columns) == 1:
        rows = rules.one_column
        return box_label(rows, rows.boxes[rules.boxes.index(box) % len(rows.boxes)])
    return box_label(rules, box) or "nothing"


def _yatzy_note(view: View) -> str:
    """What the rules say about a further Yatzy, if that is what the dice show."""
    rules, notes = view.rules, []
    if len(set(view.dice)) == 1 and view.card.keys() >= set(rules.yatzy_boxes) and rules.yatzy_box:
        if view.extra_yatzy_live:
            times = ", times its column's multiplier, if it scores" if rules.columns else ""
            notes.append(f"This Yatzy earns {rules.extra_yatzy} extra points{times}.")
        if rules.joker in JOKERS:
            notes.append(f"These dice are a joker. It {JOKERS[rules.joker]}.")
    return " ".join(notes)


def _saved_rolls(game: JudgedGame, seat: int) -> int:
    """The saved rolls that a player still has. A turn uses its own rolls first."""
    last = last_box(game, seat)
    saved = last[0].rolls_left * game.rules.saved_rolls if last else 0
    return min(saved, game.view.rolls_left) if game.decision and game.player == seat else saved


def _last_turn(game: JudgedGame, seat: int) -> Facts | None:
    """The holds and the box of the last turn that a player finished."""
    if not (found := last_box(game, seat)):
        return None
    last, extra = found
    moves = [one.choice for one in game.played if (one.seat, one.turn) == (seat, last.turn)]
    holds = [move.dice for move in moves if isinstance(move, Hold) and not move.stops]
    return move_facts(game.rules, last.choice) | {"dice": last.dice, "holds": holds, "extra": extra}


def _ending(session: Session) -> Facts:
    outcome, record = outcome_of(session), session.record
    results = [
        vars(result) | {"worst": [mistake_facts(session.rules, played) for played in result.worst]}
        for result in outcome.results
    ]
    seed = None if record.own_dice else str(record.seed)
    wins = win_chances(session.game) if outcome.optimum is not None and results[1:] else None
    return vars(outcome) | {"results": results, "seed": seed, "wins": wins}


def mistake_facts(rules: Rules, played: PlayedMove) -> Facts:
    assert played.best_choice
    moves = {
        "move": move_facts(rules, played.choice),
        "best": move_facts(rules, played.best_choice),
    }
    return played.as_dict() | moves


def move_facts(rules: Rules, move: Choice) -> Facts:
    if isinstance(move, Hold):
        return {"hold": move.dice}
    if isinstance(move, Announce):
        return {"announce": True, "box": move.box, "label": _announced_label(rules, move.box)}
    return {"box": move.box, "label": box_label(rules, move.box), "points": move.points}
