"""Taking the bots and the games to replay from a stored run."""

from dataclasses import replace

import numpy as np

from yatzy_sim.analysis.replay.replayed import Replay
from yatzy_sim.game.actions import move_text
from yatzy_sim.game.rules_file import rules_words
from yatzy_sim.plugins.entrants import Entrant
from yatzy_sim.plugins.registry import Registry
from yatzy_sim.runs.leaderboard import player_names
from yatzy_sim.runs.reader import Cursor
from yatzy_sim.runs.run import Run
from yatzy_sim.runs.stored_bots import ChangedBotError, stored_entrant
from yatzy_sim.support.errors import InputError, unknown
from yatzy_sim.support.log import log
from yatzy_sim.support.text import command_line, same_name


class RunGames:
    """The games of one entrant of a run, with the others at its table if that is a match."""

    def __init__(self, run: Run, entrant: str | None) -> None:
        names = player_names(run.manifest)
        place = _place_of(run, names, entrant)
        folder = run.manifest.strategies[place].folder
        self.name = names[place]
        self.ranked_by = "regret" if run.manifest.luck_adjust else "total"
        self._run, self._parts = run, run.reader.parts[folder]
        self._records = run.manifest.records_in(folder)
        self._player = place if run.manifest.kind == "match" else 0

    def entrants(self, game: int) -> list[Entrant]:
        """The bots that played the games. One that is gone or has changed is refused."""
        try:
            return [stored_entrant(self._run, record, Registry()) for record in self._records]
        except ChangedBotError as error:
            bots = [record.argument for record in self._records]
            command = command_line(
                "replay",
                *bots,
                "--seed",
                self._run.seed,
                "--game",
                game,
                *rules_words(self._run.rules),
            )
            error.add_note(f"To see how those dice are played now: {command}")
            raise

    def worst(self, count: int) -> list[int]:
        """The games with the most regret or the lowest totals; of equals, the first."""
        if not self._parts:
            raise InputError(f"{self.name} has no games in {self._run.path}.")
        cursor = Cursor(self._parts, [self.ranked_by], len(self._records))
        sign, found = -1 if self.ranked_by == "regret" else 1, []
        for part in self._parts:
            merits = sign * cursor.read(part.games)[self.ranked_by][self._player]
            rows = np.argsort(merits, kind="stable")[:count].tolist()
            found += [(merits[row], part.games[row]) for row in rows]
        return [game for _, game in sorted(found)[:count]]

    def check(self, replayed: Replay) -> Replay:
        """The replay, unless the run has that game and it went otherwise there."""
        game, boxes = replayed.game or 0, self._run.rules.boxes
        if not (part := next((part for part in self._parts if game in part.games), None)):
            log.info(
                f"{self._run.path} has no game {game} of {self.name}. This is how it would go."
            )
        else:
            stored = Cursor([part], boxes, len(self._records)).read(range(game, game + 1))
            written = {(step.seat, step.move): step.points for step in replayed.steps}
            for player, seat in enumerate(replayed.seats):
                if any(written[seat, move_text(box)] != stored[box][player, 0] for box in boxes):
                    raise InputError(
                        f"Game {game} of {self._run.path} cannot be shown, for it now goes "
                        "otherwise than it did there. A bot does not repeat, or something that it "
                        "uses has changed."
                    )
        return replace(replayed, player=self._player)


def _place_of(run: Run, names: list[str], entrant: str | None) -> int:
    """The entrant's place. By default a sweep's best, or the first."""
    if entrant is None:
        place = next(iter(run.standings.ranking), 0) if run.manifest.sweep else 0
        if len(names) > 1 and run.manifest.kind != "match":
            log.info(f"This is {names[place]}. For another of the run's bots, give --entrant.")
        return place
    alike = [place for place, name in enumerate(names) if same_name(name, entrant)]
    if entrant not in names and len(alike) != 1:
        raise InputError(unknown("entrant", entrant, names))
    return names.index(entrant) if entrant in names else alike[0]
