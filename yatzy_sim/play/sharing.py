"""Sharing the page with phones: the addresses to listen on, their links, and the games they see."""

import io
import ipaddress
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import click
import psutil
import segno

from yatzy_sim.coach.game_record import Record
from yatzy_sim.play.session import Session
from yatzy_sim.play.web_store import NO_SUCH_GAME, Listed, NoSuchGameError, StoredGames
from yatzy_sim.support.errors import InputError


def local_addresses() -> dict[str, str]:
    """This computer's IPv4 addresses in private networks, each with its interface's name."""
    states, found = psutil.net_if_stats(), {}
    for name, addresses in psutil.net_if_addrs().items():
        for one in addresses if name in states and states[name].isup else ():
            if one.family == socket.AF_INET:
                address = ipaddress.ip_address(one.address)
                if not (address.is_global or address.is_loopback or address.is_link_local):
                    found[one.address] = name
    if not found:
        raise InputError(
            "--share needs a private network, such as your home's Wi-Fi, and this computer has no "
            "address in one."
        )
    return dict(sorted(found.items()))  # a home's 192.168 comes last, and so stays on the screen


def invitation(link: str, interface: str) -> str:
    """A link with its QR code, for the terminal."""
    segno.make(link, error="L", micro=False).terminal(code := io.StringIO(), 2, compact=True)
    lines = (
        click.style(line, fg="bright_white", bg="black") for line in code.getvalue().splitlines()
    )
    return "\n".join([f"\nPhones on the network of {interface} can join at:", link, *lines])


class VisitorsGames:
    """What visitors may use of the host's games: only those that are `in_play`."""

    def __init__(self, games: StoredGames) -> None:
        self._games = games

    def listing(self) -> list[Listed]:
        return self._games.listing(self._games.in_play)

    def record(self, key: str) -> Record:
        return self._games.record(self._checked(key))

    def add(self, record: Record) -> str:
        return self._games.add(record)

    @contextmanager
    def open(self, key: str) -> Iterator[Session]:
        with self._games.open(self._checked(key)) as session:
            yield session

    def store(self, key: str, session: Session) -> None:
        self._games.store(key, session)

    def delete(self, key: str) -> None:
        raise InputError("Only the host can delete a game.")

    def _checked(self, key: str) -> str:
        if key not in self._games.in_play:
            raise NoSuchGameError(NO_SUCH_GAME)
        return key
