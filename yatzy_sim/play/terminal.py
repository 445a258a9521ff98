"""Playing in the terminal: the loop that shows a screen and reads a command or a move."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import replace

import click

from yatzy_sim.bots.view import View
from yatzy_sim.coach.judged_game import Event
from yatzy_sim.game.hands import read_dice, with_digits
from yatzy_sim.game.moves import Score
from yatzy_sim.game.rules import Rules
from yatzy_sim.play.best_scores import best_score
from yatzy_sim.play.outcome import last_box, outcome_of
from yatzy_sim.play.screens import all_cards, final_screen, turn_screen
from yatzy_sim.play.session import Session
from yatzy_sim.solver.learned.loading import kind_of
from yatzy_sim.support.errors import InputError, did_you_mean, quote
from yatzy_sim.support.text import counted, plain_name

_HINTS = 3
_ROLL_ALL = ("r", "roll", "nothing", "none")


class TerminalGame:
    """Shows a session in the terminal, and reads what the people type."""

    def __init__(self, session: Session) -> None:
        self._session, self._rules, self._record = session, session.rules, session.record

    def run(self) -> None:
        session, message = self._session, ""
        try:
            session.start_bots()
            while self._advance():
                message = message or session.save_failure or self._help()
                click.clear()
                click.echo(f"{self._screen()}\n{textwrap.fill(message, 79)}")
                try:
                    message = self._obey(input(self._prompt()).strip())
                except InputError as mistake:
                    message = str(mistake)
        except EOFError:
            click.echo("\nYou left the game.")
            return
        click.clear()
        click.echo(final_screen(self._rules, outcome_of(session)))
        if session.save_failure:
            click.echo(f"\n{session.save_failure} Here it is:\n\n{session.text()}")
        if not self._record.own_dice:
            click.echo(f"\nFor the same dice again: --seed {self._record.seed}")

    def _advance(self) -> bool:
        """Let the bots play, save the game, and return True if it is not over."""
        try:
            self._session.let_bots_play()
        finally:
            self._session.save()
        return self._session.game.decision is not None

    def _obey(self, typed: str) -> str:
        """Do what was typed, and return any answer to it."""
        session = self._session
        match typed.lower():
            case "q" | "quit" | "exit":
                raise EOFError
            case "?" | "h" | "hint":
                return self._hint()
            case "c" | "cards":
                cards = session.game.cards
                click.clear()
                click.echo(all_cards(self._rules, self._record.names, cards), nl=False)
                input(" (Enter) ")  # on the last line, or the longest card would scroll
            case "u" | "undo":
                session.undo()
            case "" | "help":
                pass
            case _ if session.game.awaits_roll:
                session.take(Event("roll", read_dice(typed)))
            case _:
                session.take(read_move(typed, session.game.view, session.game.announceable))
        return ""

    def _hint(self) -> str:
        hints = self._session.hints()[:_HINTS]
        if share := hints[0].win_text:
            wins = "; ".join(f"{hint.move} wins {hint.win_text}" for hint in hints)
            return f"Hint{' (estimated)' if '~' in share else ''}: {wins}."
        best, *others = (hint.move for hint in hints)
        costs = "".join(f"; {move} costs {move.loss:.1f}" for move in others)
        mark = " (estimated)" if kind_of(self._session.game.values) == "learned" else ""
        return f"Hint{mark}: {best}, for {best.value:.1f} in the end{costs}."

    def _screen(self) -> str:
        game = self._session.game
        assert game.decision
        held = game.held if game.awaits_roll else None
        best = best_score(self._rules, self._record.names[game.player])
        return "\n".join([turn_screen(game.decision, best, held), *self._news()])

    def _help(self) -> str:
        game = self._session.game
        if game.awaits_roll:
            dice = counted(self._rules.dice - len(game.held), "die", "dice")
            how = f"Roll {dice}, and type the faces"
        elif game.must_announce:
            how = "Type a [box] to announce it"
        elif game.announceable:
            how = "Type dice to hold, roll, a (box), or a [box] to announce"
        elif game.view.rolls_left:
            how = "Type the dice to hold (as in 55), roll, or a box"
        else:
            how = "Type a box, or its first letters"
        return f"{how}. Also: hint, undo, cards, quit."

    def _prompt(self) -> str:
        people = [seat for seat in self._record.seats if not seat.bot]
        return f"{self._record.names[self._session.game.player] if len(people) > 1 else ''}> "

    def _news(self) -> list[str]:
        """The opponents' scores. With one or two opponents, also the box that each last filled."""
        game, names = self._session.game, self._record.names
        scores = []
        for index, opponent in enumerate(game.view.opponents, game.player + 1):
            seat = index % len(names)
            written = self._last_written(seat) if len(names) <= 3 else ""
            scores.append(f"{names[seat]} {opponent.total}{written}")
        return [*[""] * (not self._rules.grid), *textwrap.wrap(", ".join(scores), 79)]

    def _last_written(self, seat: int) -> str:
        if not (last := last_box(self._session.game, seat)):
            return ""
        move, extra = last[0].choice, f", and {last[1]} extra" if last[1] else ""
        assert isinstance(move, Score)
        return f" ({move.points} in {self._rules.label(move.box)}{extra})"


def read_move(text: str, view: View, announceable: Collection[str] = ()) -> Event:
    """Read a hold such as "555" or "roll", or the first letters of a box, also after "announce".

    This does not check that the move is legal, because the game does.
    """
    whole = plain_name(text)
    if whole in view.rules.box_indexes and not (whole.isdigit() and view.rolls_left):
        return _chosen(_box(whole, view.rules, view.options), announceable)
    if view.rules.announces and (said := re.fullmatch(r"(?:a|announce|say)_(.+)", whole)):
        declines = said[1] in ("nothing", "none")
        return Event("announce", box="" if declines else _box(said[1], view.rules, announceable))
    if scored := re.fullmatch(r"(?:score|scratch)_(.+)", whole):
        return Event("score", box=_box(scored[1], view.rules, view.options))
    word = re.sub(r"^(hold|keep)_|^h_?(?=\d)", "", with_digits(whole))
    if word in _ROLL_ALL:
        return Event("hold", ())
    if re.fullmatch(r"[,_]*\d[\d,_]*", word):
        return Event("hold", read_dice(word.replace("_", "")))
    if word != with_digits(whole):
        raise InputError("Type the faces to hold, as in: hold 55")
    return _chosen(_box(whole, view.rules, view.options), announceable)


def _chosen(box: str, announceable: Collection[str]) -> Event:
    """A box that can be announced is only announced, since that leaves every choice open."""
    return Event("announce" if box in announceable else "score", box=box)


def _box(word: str, rules: Rules, options: Collection[str]) -> str:
    # A whole name comes first, then the start of a box's own name, and then that of an alias.
    known, own = rules.box_indexes, replace(rules, aliases=()).box_indexes
    # With columns, each word may be cut short, as in "str f" for straight_free.
    start = ("[^_]*_" if rules.columns else "_").join(map(re.escape, word.split("_")))
    begun = (
        {index for name, index in names.items() if re.match(start, name)}
        for names in (own, {} if word.isdigit() else known)  # "2" must not mean "2 pairs"
    )
    indexes = {known[word]} if word in known else next(filter(None, begun), set())
    named = [rules.boxes[index] for index in sorted(indexes)]
    legal = [box for box in named if box in options]
    if len(legal) == 1:
        return legal[0]
    if legal:
        raise InputError(f"Which one: {' or '.join(map(rules.label, legal))}?")
    if not named:
        nearest = did_you_mean(word, map(rules.label, options))
        guess = f"Unknown box {quote(word)}. {nearest}".strip()
        raise InputError(f"{guess} The first letters of an open box are enough.")
    return named[0]
