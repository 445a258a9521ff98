"""All that the page is told. It holds no rules, and never gets the seed of a game in play."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from yatzy_sim.analysis.advice import Move
from yatzy_sim.analysis.single_game import Step
from yatzy_sim.game.describe import box_label, box_rule, rules_summary
from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.moves import move_of_text
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.schema import MAX_NAME
from yatzy_sim.interactive.outcome import Sheet, outcome_of
from yatzy_sim.interactive.session import Offer, Record, Session, best_score

Facts = dict[str, Any]

_HINTS = 4


def lobby_facts(offer: Offer, records: Mapping[str, Record]) -> Facts:
    return {
        "cards": {name: rules_summary(rules) for name, rules in offer.rule_sets.items()},
        "bots": {name: bot.description.summary for name, bot in offer.bots.items()},
        "seats": offer.seats,
        "own_dice": offer.own_dice,
        "max_players": MAX_PLAYERS,
        "max_name": MAX_NAME,
        "games": [_listed(key, record) for key, record in records.items()],
    }


def game_facts(session: Session) -> Facts:
    rules, record, game = session.rules, session.record, session.game
    return {
        "version": record.version,
        "card": rules.name,
        "boxes": [
            {
                "name": box.name,
                "label": box_label(rules, box.name),
                "rule": box_rule(box),
                "is_upper": bool(box.face),
            }
            for box in rules.definitions
        ],
        "dice": rules.dice,
        "bonus": rules.bonus_points and [rules.bonus_points, rules.bonus_threshold],
        "has_extra_yatzy": bool(rules.extra_yatzy),
        "own_dice": record.own_dice,
        "best": best_score(rules),
        "helped": record.helped,
        "has_table": bool(game.table),
        "can_undo": session.can_undo,
        "players": [
            asdict(seat) | asdict(Sheet.of(cards)) | {"last": _last_turn(rules, game.steps, place)}
            for place, (seat, cards) in enumerate(zip(record.seats, game.cards, strict=True))
        ],
        "turn": _turn(session) if game.decision else None,
        "ending": None if game.decision else _ending(session),
    }


def hint_facts(rules: Rules, moves: Sequence[Move]) -> list[Facts]:
    return [
        _move(rules, move.move, move.points) | {"value": move.value, "loss": move.loss}
        for move in moves[:_HINTS]
    ]


def _listed(key: str, record: Record) -> Facts:
    rounds = sum(event.kind == "score" for event in record.events) // len(record.seats)
    is_over = rounds == len(record.rules_content["boxes"])
    return {
        "key": key,
        "card": record.rules_content["name"],
        "names": record.names,
        "round": None if is_over else rounds + 1,
    }


def _turn(session: Session) -> Facts:
    game = session.game
    assert game.decision
    is_rolled = not game.awaits_roll and not session.is_bots_turn
    return {
        "seat": game.seat,
        "round": game.view.turn,
        "roll": int(game.decision.rolls_made[0]),
        "rolls_left": game.view.rolls_left,
        "held": game.held,
        "dice": game.view.dice if is_rolled else None,
        "options": dict(game.view.options) if is_rolled else {},
    }


def _last_turn(rules: Rules, steps: Sequence[Step], seat: int) -> Facts | None:
    own = [step for step in steps if step.seat == seat]
    if not (written := [step for step in own if step.points is not None]):
        return None
    last = written[-1]
    moves = (move_of_text(one.move) for one in own if one.turn == last.turn)
    holds = [move for move in moves if isinstance(move, tuple) and len(move) < rules.dice]
    return _move(rules, last.move, last.points) | {"dice": last.dice, "holds": holds}


def _ending(session: Session) -> Facts:
    outcome, rules = outcome_of(session), session.rules
    facts: Facts = asdict(outcome) | {
        "seed": None if session.record.own_dice else str(session.record.seed)
    }
    for shown, result in zip(facts["results"], outcome.results, strict=True):
        for worst, step in zip(shown["worst"], result.worst, strict=True):
            worst["move"] = _move(rules, step.move, step.points)
            worst["best"] = _move(rules, step.best or "", step.best_points)
    return facts


def _move(rules: Rules, text: str, points: int | None) -> Facts:
    move = move_of_text(text)
    if isinstance(move, str):
        return {"box": move, "label": box_label(rules, move), "points": points}
    return {"hold": move}
