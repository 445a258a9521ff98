"""The slow and simple game of `oracle.py`, for rules with columns. It too shares no code.

A card is a dict from (row, column) to points. Every figure is worked out from the whole card.
"""

from functools import cache

import oracle


def columns_of(rules):
    fields = {str(field + 1): {"order": "field"} for field in range(rules.get("fields", 0))}
    return (
        rules.get("columns") or fields or {"": {"order": "down" if rules["forced_order"] else ""}}
    )


def name_of(box):
    return "_".join(filter(None, box))


def is_announced(rules, box):
    return columns_of(rules)[box[1]].get("announce", False)


def usable(rules, card):
    """The boxes that the order of their columns allows, with or without an announcement."""
    boxes = []
    for name, column in columns_of(rules).items():
        rows = [row for row in rules["boxes"] if (row, name) not in card]
        if column["order"] == "field" and name != "1":
            rows = [row for row in rows if (row, str(int(name) - 1)) in card]
        boxes += [
            (row, name) for row in {"down": rows[:1], "up": rows[-1:]}.get(column["order"], rows)
        ]
    return boxes


def options(rules, card, dice, roll, boxes):
    """What the dice score in those of the `boxes` that the joker rule allows."""
    full = [row for row in rules["boxes"] if all((row, name) in card for name in columns_of(rules))]
    by_row = oracle.options(rules, dict.fromkeys(full), dice, roll)
    return {box: by_row[box[0]] for box in boxes if box[0] in by_row}


def extra(rules, card, dice, box, points):
    columns = columns_of(rules)
    is_live = all(card.get((oracle.yatzy_box(rules), name)) for name in columns)
    is_paid = is_live and len(set(dice)) == 1 and (points > 0 or not box[1])
    return is_paid * rules["extra_yatzy"] * columns[box[1]].get("times", 1)


def terms(rules, card):
    """What a run stores of the score, besides the boxes and the extra Yatzys."""
    found, difference = {}, rules.get("difference")
    for row, award in rules.get("awards", {}).items():
        points = [one for box, one in card.items() if row in (box[0], "total")]
        ((kind, steps),) = award.items()
        amount = sum(points) if kind == "sum" else sum(map(bool, points))
        found[f"award_{row}"] = oracle.stepped(steps, amount)
    for name, column in columns_of(rules).items():
        own, paid = {row: points for (row, its), points in card.items() if its == name}, {}
        if rules["bonus"]:
            paid["bonus"] = oracle.bonus(rules, own)
        if difference:
            high, low, times = (own.get(difference[key]) for key in ("high", "low", "times"))
            paid["difference"] = 0 if None in (high, low, times) else max(high - low, 0) * times
        if column.get("times", 1) > 1:
            once = sum(paid.values()) + sum(own.get(row, 0) for row in scoring_rows(rules))
            paid["multiplier"] = (column["times"] - 1) * once
        found |= {name_of((term, name)): points for term, points in paid.items()}
    return found


def scoring_rows(rules):
    recorded = [rules.get("difference", {}).get(key) for key in ("high", "low")]
    return [] if "awards" in rules else [row for row in rules["boxes"] if row not in recorded]


def total(rules, card):
    """The score without extra Yatzys."""
    boxes = sum(points for (row, _), points in card.items() if row in scoring_rows(rules))
    return boxes + sum(terms(rules, card).values())


def play(rules, announce, choose_hold, choose_box, seed, game, seat=0):
    """One game's moves, as (turn, dice, rolls left, options, total, move), and its results."""
    card, moves, extras, stock = {}, [], 0, 0

    def ask(choose, boxes, *more):
        offers = {name_of(box): one for box, one in options(rules, card, dice, roll, boxes).items()}
        move = choose(turn, dice, *(more or [offers]))
        moves.append((turn, dice, stock, offers, total(rules, card) + extras, move))
        return move

    for turn in range(1, len(rules["boxes"]) * len(columns_of(rules)) + 1):
        stock, hold, roll = stock * rules["saved_rolls"] + rules.get("rolls", 3), (), 0
        boxes = usable(rules, card)
        while stock and len(hold) < rules["dice"]:
            drawn = oracle.throw(seed, game, seat, turn, roll)[: rules["dice"] - len(hold)]
            dice = tuple(sorted([*hold, *drawn]))
            stock, roll = stock - 1, roll + 1
            sayable = [name_of(box) for box in boxes if is_announced(rules, box)]
            if roll == 1 and sayable:
                said = ask(announce, boxes, sayable)
                if not said and len(sayable) == len(boxes):
                    said = ask(choose_box, boxes)
                boxes = [
                    box
                    for box in boxes
                    if (name_of(box) == said if said else not is_announced(rules, box))
                ]
            if stock:
                hold = ask(choose_hold, boxes, stock)
        box = {name_of(box): box for box in boxes}[ask(choose_box, boxes)]
        points = options(rules, card, dice, roll, boxes)[box]
        extras += extra(rules, card, dice, box, points)
        card[box] = points
    row = {name_of(box): points for box, points in card.items()} | terms(rules, card)
    row["total"] = total(rules, card) + extras
    return moves, row | ({"extra_yatzy": extras} if rules["extra_yatzy"] else {})


def best_mean(rules):
    """The highest possible expected score, by trying every move on every card."""
    rolls_a_turn, dice = rules.get("rolls", 3), rules["dice"]

    @cache
    def turn_value(filled, stock):
        card = dict(filled)
        if not (boxes := usable(rules, card)):
            return total(rules, card)
        plans = [[box] for box in boxes if is_announced(rules, box)]
        plans += filter(None, [[box for box in boxes if not is_announced(rules, box)]])
        values = [hand_values(card, plan, stock + rolls_a_turn - 1) for plan in plans]
        return sum(
            chance * max(one[hand] for one in values) for hand, chance in oracle.rolled((), dice)
        )

    def hand_values(card, boxes, rolls):
        later = hand_values(card, boxes, rolls - 1) if rolls else {}

        @cache
        def hold_value(hold):
            return sum(chance * later[hand] for hand, chance in oracle.rolled(hold, dice))

        def stop_values(hand):
            for box, points in options(rules, card, hand, rolls_a_turn - rolls, boxes).items():
                after = frozenset((card | {box: points}).items()), rolls * rules["saved_rolls"]
                yield extra(rules, card, hand, box, points) + turn_value(*after)

        return {
            hand: max(
                [*stop_values(hand), *(hold_value(hold) for hold in oracle.holds(hand) if rolls)]
            )
            for hand, _ in oracle.rolled((), dice)
        }

    return turn_value(frozenset(), 0)
