"""A second, slow and simple implementation of the game. It shares no code with the package.

Rules are the plain dict that a run stores, and a card is a dict of the filled boxes.
"""

import hashlib
import operator
import re
from collections import Counter
from functools import cache
from itertools import combinations, permutations, product

import numpy as np

FACES = range(1, 7)


def used_dice(need, dice, shared_faces):
    """Every way to pick dice that meet a need."""
    words = need.split()
    if need == "anything":
        ways = [list(dice)]
    elif words[0] == "total":
        meets = {"more": operator.ge, "less": operator.le}.get(words[-1], operator.eq)
        ways = [list(dice)] if meets(sum(dice), int(words[1])) else []
    elif words[0] == "only":
        ways = [list(dice)] if set(dice) <= set(map(int, words[1].split(","))) else []
    elif need.endswith("in a row"):
        ways = [list(range(low, low + int(need[0]))) for low in FACES]
    elif need.endswith("alike"):
        sizes = [int(size) for size in words[-2].split("+")]
        pick = (
            product(FACES, repeat=len(sizes)) if shared_faces else permutations(FACES, len(sizes))
        )
        ways = [
            [face for face, size in zip(faces, sizes, strict=True) for _ in range(size)]
            for faces in pick
        ]
    else:
        ways = [[int(face) for face in need.split("-")]]
    if words[0] == "exactly":
        return [way for way in ways if all(way.count(face) == dice.count(face) for face in way)]
    return [way for way in ways if not Counter(way) - Counter(dice)]


def dice_needed(need, dice):
    if need.startswith(("anything", "total", "only")):
        return dice
    sizes = need.removeprefix("exactly ").split()[0]
    return sum(map(int, sizes.split("+"))) if " " in need else len(need.split("-"))


def score(box, dice, joker=False, roll=0):
    if "face" in box:
        return box["face"] * dice.count(box["face"])
    if joker:
        sizes = [dice_needed(need, len(dice)) for need in box["needs"]]
        ways = [dice[:size] for size in sizes if size <= len(dice)]
    else:
        ways = [way for need in box["needs"] for way in used_dice(need, dice, box["shared_faces"])]
    if not ways:
        return 0
    sums = {"used dice": max(map(sum, ways)), "all dice": sum(dice), "x": "*"}
    formula = re.sub("|".join(sums), lambda word: str(sums[word[0]]), str(box["points"]))
    return eval(formula) + box.get({1: "first_roll", 2: "second_roll"}.get(roll), 0)


def yatzy_box(rules):
    all_alike = {f"{rules['dice']} alike", f"exactly {rules['dice']} alike"}
    alike = [name for name, box in rules["boxes"].items() if {*box.get("needs", "?")} <= all_alike]
    return "yatzy" if len(alike) != 1 else alike[0]


def options(rules, card, dice, roll=0):
    boxes = rules["boxes"]
    legal = [name for name in boxes if name not in card]
    own_box_open = any(boxes[name].get("face") == dice[0] for name in legal)
    legal = [name for name in legal if boxes[name].get("from_turn", 1) <= len(card) + 1]
    if rules["forced_order"]:
        legal = legal[:1]
    joker = rules["joker"] != "none" and len(set(dice)) == 1 and yatzy_box(rules) in card
    if joker and rules["joker"] == "forced":
        own = [name for name in legal if boxes[name].get("face") == dice[0]]
        legal = own or [name for name in legal if "face" not in boxes[name]] or legal
    as_joker = joker and not own_box_open
    return {name: score(boxes[name], dice, as_joker, roll) for name in legal}


def extra(rules, card, dice):
    return rules["extra_yatzy"] if len(set(dice)) == 1 and card.get(yatzy_box(rules)) else 0


def upper_total(rules, card):
    return sum(points for name, points in card.items() if "face" in rules["boxes"][name])


def bonus_steps(rules):
    bonus = rules["bonus"] or {"steps": {}}
    steps = bonus["steps"] if "steps" in bonus else {bonus["threshold"]: bonus["points"]}
    return {int(threshold): points for threshold, points in steps.items()}


def stepped(steps, amount):
    reached = [(int(at), points) for at, points in steps.items() if amount >= int(at)]
    return max(reached)[1] if reached else 0


def bonus(rules, card):
    return stepped(bonus_steps(rules), upper_total(rules, card))


def splitmix(key, counter):
    bits = (key + counter * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def throw(seed, game, seat, turn, roll):
    """The eight dice of a roll, in the order that they are drawn. A turn's first roll is 0."""
    stream = int.from_bytes(hashlib.sha256(f"dice {seed} {seat}".encode()).digest()[:8], "little")
    bits = splitmix(splitmix(stream, game), turn * 256 + roll)
    while bits % 2**40 * 6**8 % 2**40 < 2**40 % 6**8:
        bits = splitmix(bits, 1)
    number = bits % 2**40 * 6**8 // 2**40
    return [number // 6**place % 6 + 1 for place in reversed(range(8))]


def play(rules, choose_hold, choose_box, seed, game, seat=0):
    """One game's moves, as (turn, dice, rolls left, move), and its row of results."""
    card, moves, extras, stock = {}, [], 0, 0
    for turn in range(1, len(rules["boxes"]) + 1):
        stock, hold, roll = stock * rules["saved_rolls"] + rules.get("rolls", 3), (), 0
        while stock and len(hold) < rules["dice"]:
            drawn = throw(seed, game, seat, turn, roll)[: rules["dice"] - len(hold)]
            dice = tuple(sorted([*hold, *drawn]))
            stock, roll = stock - 1, roll + 1
            if stock:
                hold = tuple(choose_hold(turn, dice, stock))
                moves.append((turn, dice, stock, hold))
        offers = options(rules, card, dice, roll)
        box = choose_box(turn, dice, offers)
        moves.append((turn, dice, stock, box))
        extras += extra(rules, card, dice)
        card[box] = offers[box]
    row = {**card, "upper_total": upper_total(rules, card), "bonus": bonus(rules, card)}
    row["total"] = sum(card.values()) + row["bonus"] + extras
    return moves, row | ({"extra_yatzy": extras} if rules["extra_yatzy"] else {})


@cache
def rolled(hold, dice):
    """(hand, chance) for every hand that a hold can become."""
    throws = product(FACES, repeat=dice - len(hold))
    hands = Counter(tuple(sorted(hold + throw)) for throw in throws)
    return [(hand, ways / hands.total()) for hand, ways in hands.items()]


@cache
def holds(dice):
    return {hold for size in range(len(dice)) for hold in combinations(dice, size)}


def best_mean(rules):
    """The highest possible expected score."""
    return best_play(rules, lambda bonus: bonus, operator.add, max)


def best_chances(rules, count):
    """The best chance of at least 0, 1, 2, ... points, for `count` targets."""

    def gain(points, later):
        return np.concatenate([np.ones(points), later])[:count]

    return best_play(
        rules, lambda bonus: 1.0 * (np.arange(count) <= bonus), gain, np.maximum.reduce
    )


def best_play(rules, end, gain, best):
    """What a game is worth, by trying every move in every position.

    A full card is worth `end(bonus)`, a box `gain(points, what follows)`, and a choice its `best`.
    """
    rolls_a_turn, yatzy_name = rules.get("rolls", 3), yatzy_box(rules)

    def card_of(filled, upper):
        """Some card with this upper total."""
        uppers = [name for name in filled if "face" in rules["boxes"][name]]
        return dict.fromkeys(filled, 0) | dict.fromkeys(uppers[:1], upper)

    @cache
    def turn_value(state, stock):
        if len(state[0]) == len(rules["boxes"]):
            return end(bonus(rules, card_of(*state[:2])))
        return hold_value(state, (), stock + rolls_a_turn)

    @cache
    def hold_value(state, hold, rolls):
        values = hand_values(state, rolls - 1)
        return sum(chance * values[hand] for hand, chance in rolled(hold, rules["dice"]))

    @cache
    def hand_values(state, rolls):
        return {hand: hand_value(state, hand, rolls) for hand, _ in rolled((), rules["dice"])}

    @cache
    def offers(filled, dice, roll):
        return options(rules, dict.fromkeys(filled), dice, roll)

    def hand_value(state, dice, rolls):
        filled, upper, yatzy = state
        values = []
        for box, points in offers(filled, dice, rolls_a_turn - rolls).items():
            counted = points * ("face" in rules["boxes"][box] and bool(rules["bonus"]))
            after = filled | {box}, upper + counted, yatzy or (box == yatzy_name and points > 0)
            later = turn_value(after, rolls * rules["saved_rolls"])
            values.append(gain(points + extra(rules, {yatzy_name: yatzy}, dice), later))
        return best(values + [hold_value(state, hold, rolls) for hold in holds(dice) if rolls])

    return turn_value((frozenset(), 0, False), 0)


def win_shares(rules, dice, rolls_left, mover, waiting, lead):
    """The mover's share of the win after each hold and box, if both players then play perfectly.

    A player is a card and its saved rolls. The mover's saved rolls are among `rolls_left`. Every
    value below is an array with a share for each lead.
    """
    rolls_a_turn, leads = rules.get("rolls", 3), np.arange(-400, 401)

    def frozen(card):
        """The same card, with only what the rest of the game depends on."""
        uppers = [name for name in card if "face" in rules["boxes"][name]]
        counted = min(upper_total(rules, card), max(bonus_steps(rules), default=0))
        kept = {name: int(name == yatzy_box(rules) and card[name] > 0) for name in card}
        return frozenset((kept | dict.fromkeys(sorted(uppers)[:1], counted)).items())

    @cache
    def turn_value(card, stock, other):
        if len(card) == len(rules["boxes"]):
            return (np.sign(leads) + 1) / 2
        return hold_value(card, (), stock + rolls_a_turn, other)

    @cache
    def hold_value(card, hold, rolls, other):
        hands = rolled(hold, rules["dice"])
        return sum(chance * hand_value(card, hand, rolls - 1, other) for hand, chance in hands)

    @cache
    def hand_value(card, dice, rolls, other):
        return np.max(list(move_values(card, dice, rolls, other).values()), axis=0)

    def move_values(card, dice, rolls, other):
        values = {hold: hold_value(card, hold, rolls, other) for hold in holds(dice) if rolls}
        before = dict(card)
        for box, points in options(rules, before, dice, rolls_a_turn - rolls).items():
            after = before | {box: points}
            gain = points + extra(rules, before, dice) + bonus(rules, after) - bonus(rules, before)
            theirs = turn_value(*other, (frozen(after), rolls * rules["saved_rolls"]))
            values[box] = 1 - theirs.take(-(leads + gain) - leads[0], mode="clip")
        return values

    values = move_values(frozen(mover), dice, rolls_left, (frozen(waiting[0]), waiting[1]))
    return {move: shares[lead - leads[0]] for move, shares in values.items()}
