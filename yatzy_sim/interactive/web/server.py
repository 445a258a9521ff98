"""Listening on loopback, and opening the page."""

import socket
import threading
import webbrowser
from contextlib import closing
from dataclasses import replace
from typing import NoReturn

import click
from waitress.server import create_server

from yatzy_sim.interactive.offer import Offer
from yatzy_sim.interactive.web.app import MAX_REQUEST_BYTES, make_app
from yatzy_sim.interactive.web.stored_games import StoredGames
from yatzy_sim.plugins.entering import enter_all
from yatzy_sim.plugins.registry import Registry
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import data_folder
from yatzy_sim.support.log import log

_LOOPBACK = "127.0.0.1"


def serve(offer: Offer, port: int, *, opens_browser: bool) -> NoReturn:
    """Serve the page until the process is stopped."""
    built_in = enter_all([found.name for found in Registry().shipped()])
    others = {bot.name: bot for bot in built_in if bot.name not in offer.bots}
    offer = replace(offer, bots={**offer.bots, **others})
    with (
        _listen(port) as listener,
        closing(StoredGames(data_folder() / "games", offer.bots)) as games,
    ):
        port = listener.getsockname()[1]
        server = create_server(
            make_app(offer, games, port),
            sockets=[listener],
            max_request_body_size=MAX_REQUEST_BYTES,
            max_request_header_size=4 * MAX_REQUEST_BYTES,  # other sites on localhost set cookies
            threads=8,
        )
        click.echo(address := f"http://{_LOOPBACK}:{port}/")
        log.info("The game is at that address until you press Ctrl-C. Every move is kept.")
        if opens_browser:  # on a thread, since a browser in the terminal does not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
    raise KeyboardInterrupt  # waitress returns only because it has caught one


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on port {port}: {reason}. If the game is running already, it is at "
            f"http://{_LOOPBACK}:{port}/. Or choose another --port."
        ) from None
