"""The JSON that the page gets. It has no game logic, and never sees an unfinished game's seed."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from yatzy_sim.analysis.single_game import PlayedMove
from yatzy_sim.game.describe import box_label, box_rule, rules_summary
from yatzy_sim.game.limits import MAX_PLAYERS
from yatzy_sim.game.moves import Hold, Score
from yatzy_sim.game.rules import Rules
from yatzy_sim.game.schema import MAX_NAME
from yatzy_sim.interactive.outcome import ScoreSheet, outcome_of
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
            asdict(seat)
            | asdict(ScoreSheet.of(cards))
            | {"last": _last_turn(rules, game.played, index)}
            for index, (seat, cards) in enumerate(zip(record.seats, game.cards, strict=True))
        ],
        "turn": _turn(session) if game.decision else None,
        "ending": None if game.decision else _ending(session),
    }


def hint_facts(session: Session) -> list[Facts]:
    return [
        _move(session.rules, move) | {"value": hint.value, "loss": hint.loss}
        for move, hint in list(session.hints().items())[:_HINTS]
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


def _last_turn(rules: Rules, played: Sequence[PlayedMove], seat: int) -> Facts | None:
    """The holds and the box of the last turn that a player finished."""
    own = [one for one in played if one.seat == seat]
    if not (scored := [one for one in own if isinstance(one.move, Score)]):
        return None
    last = scored[-1]
    moves = [one.move for one in own if one.turn == last.turn]
    holds = [move.dice for move in moves if isinstance(move, Hold) and not move.stops]
    return _move(rules, last.move) | {"dice": last.dice, "holds": holds}


def _ending(session: Session) -> Facts:
    outcome, record = outcome_of(session), session.record
    results = [
        vars(result) | {"worst": [_mistake(session.rules, played) for played in result.worst]}
        for result in outcome.results
    ]
    seed = None if record.own_dice else str(record.seed)
    return vars(outcome) | {"results": results, "seed": seed}


def _mistake(rules: Rules, played: PlayedMove) -> Facts:
    assert played.best
    moves = {"move": _move(rules, played.move), "best": _move(rules, played.best)}
    return asdict(played.as_step()) | moves


def _move(rules: Rules, move: Hold | Score) -> Facts:
    if isinstance(move, Hold):
        return {"hold": move.dice}
    return {"box": move.box, "label": box_label(rules, move.box), "points": move.points}
