"""The web server of `play --web`: its routes, and the checks that keep strangers out."""

import mimetypes
import os
import secrets
import socket
import threading
import webbrowser
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal, NoReturn, TypeVar

import click
import msgspec
from filelock import FileLock
from flask import Blueprint, Flask, Response, abort, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.coach.game_record import DamagedGameError, Seat
from yatzy_sim.coach.judged_game import Event
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.play.session import Offer
from yatzy_sim.play.web_facts import game_facts, hint_facts, lobby_facts
from yatzy_sim.play.web_learning import Guides, practice_facts, progress_facts
from yatzy_sim.play.web_store import NoSuchGameError, StoredGames
from yatzy_sim.support.errors import InputError
from yatzy_sim.support.files import data_folder, writing_to
from yatzy_sim.support.runtime import log

_LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 8_192
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FILE_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

_Body = TypeVar("_Body")


def serve(offer: Offer, port: int, *, opens_browser: bool) -> NoReturn:
    """Serve the page until the process is stopped."""
    shipped = (found for found in Registry().shipped() if found.is_built_in)
    built_in = [one for one in shipped if one.values.keys() == one.description.parameters.keys()]
    others = {bot.name: bot for bot in built_in if bot.name not in offer.bots}
    offer = replace(offer, bots={**offer.bots, **others})
    with (
        _listen(port) as listener,
        closing(StoredGames(data_folder() / "games", offer.bots)) as games,
    ):
        port, secret = listener.getsockname()[1], _page_secret()
        ticket = secrets.token_urlsafe() if opens_browser else None
        server = create_server(
            make_app(offer, games, port, secret, ticket),
            sockets=[listener],
            max_request_body_size=MAX_REQUEST_BYTES,
            max_request_header_size=4 * MAX_REQUEST_BYTES,  # other sites on localhost set cookies
            threads=8,
        )
        click.echo(f"http://{_LOOPBACK}:{port}/{secret}/")
        log.info("The game is at that address until you press Ctrl-C. Every move is kept.")
        if ticket:  # on a thread, since a browser in the terminal does not return
            address = f"http://{_LOOPBACK}:{port}/{ticket}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
    raise KeyboardInterrupt  # waitress returns only because it has caught one


def _page_secret() -> str:
    """The secret in the page's address. It is kept, so that an open page outlasts a restart."""
    file = data_folder() / "page-secret"
    with writing_to(file), FileLock(file.with_suffix(".lock")):
        if not (file.exists() and file.stat().st_size):
            with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "w") as new:
                new.write(secrets.token_hex(16))
        return file.read_text("ascii").strip()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]  # Python adds the address in brackets
        raise InputError(
            f"Cannot listen on port {port}: {reason}. If the game is running already, it is at "
            "the address that it printed. Or choose another --port."
        ) from None


@dataclass(frozen=True)
class _NewGame:
    rules: str
    seats: list[Seat]
    own_dice: bool


@dataclass(frozen=True)
class _Change:
    version: int  # of the game, as the page shows it
    action: Literal["event", "undo", "hints", "bots", "drop_bot"]
    event: Event | None = None


def make_app(
    offer: Offer, games: StoredGames, port: int, secret: str, ticket: str | None = None
) -> Flask:
    """The server's routes, which all lie under /`secret`/.

    The address /`ticket` leads there once. The browser is started with that address, because other
    users of the machine can read a process's arguments.
    """
    for suffix, kind in _FILE_TYPES.items():  # Windows may have wrong ones in its registry
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__, static_folder="page", static_url_path=f"/{secret}/page")
    routes = Blueprint("routes", __name__, url_prefix=f"/{secret}")
    guides = Guides()
    _guard(app, port, secret, ticket)
    _explain_errors(app)

    @routes.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @routes.get("/lobby")
    def lobby() -> Response:
        return _json(lobby_facts(offer, games.listing()))

    @routes.post("/games")
    def start() -> Response:
        new = _body(_NewGame)
        return _json({"key": games.add(offer.record(new.rules, new.seats, new.own_dice))})

    @routes.get("/games/<key>")
    def show(key: str) -> Response:
        with games.open(key) as session:
            return _json(game_facts(session))

    @routes.post("/games/<key>")
    def change(key: str) -> Response:
        asked, hints = _body(_Change), {}
        with games.open(key) as session:
            if asked.version != session.record.version:
                abort(409, "The game has changed, perhaps in another tab. This is its state now.")
            match asked:
                case _Change(action="undo"):
                    session.undo()
                case _Change(action="hints"):
                    hints = {"hints": hint_facts(session)}
                case _Change(action="bots"):
                    session.let_bots_play()
                case _Change(action="drop_bot"):
                    session.drop_bot()
                case _Change(event=Event() as event):
                    session.take(event)
                case _:
                    raise InputError("The request has no event.")
            games.store(key, session)  # first, so that the answer has any new best score
            return _json(game_facts(session) | hints | {"warning": session.save_failure})

    @routes.delete("/games/<key>")
    def delete(key: str) -> Response:
        games.delete(key)
        return _json({})

    @routes.get("/games/<key>/game.txt")
    def game_file(key: str) -> Response:
        with games.open(key) as session:
            return Response(session.text(), mimetype="text/plain")

    @routes.get("/progress")
    def progress() -> Response:
        return _json(progress_facts(games.listing(), request.args.get("of", "")))

    @routes.route("/practice/<key>/<int:event>", methods=["GET", "POST"])
    def practice(key: str, event: int) -> Response:
        answer = _body(Event) if request.method == "POST" else None
        record = games.record(key)
        if request.args.get("version", record.version, int) != record.version:
            abort(409, "The game has changed since that position was shown.")
        return _json(practice_facts(record, event, answer))

    @routes.get("/guide")
    def guide() -> Response:
        """The guide for a game's rule set, or for a rule set that is offered."""
        key, name = request.args.get("game"), request.args.get("rules", "")
        rules = games.record(key).rules() if key else offer.rule_sets.get(name) or abort(404)
        if not (page := guides.page(rules)):
            return app.send_static_file("writing.html")
        policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        return Response(page.read_bytes(), headers={"Content-Security-Policy": policy})

    app.register_blueprint(routes)
    return app


def _guard(app: Flask, port: int, secret: str, ticket: str | None) -> None:
    tickets = {ticket: secret}
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.before_request
    def refuse_strangers() -> Response | None:
        host = request.headers.get("Host", "").lower()
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            abort(403, "The game answers only its own page.")
        first = request.path.split("/")[1]
        if tickets.pop(first, None):
            return Response(status=303, headers={"Location": f"/{secret}/"})
        if not secrets.compare_digest(first.encode(), secret.encode()):
            abort(403, "Use the whole address that `yatzy-sim play --web` has printed.")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            if name not in response.headers or name == "Cache-Control":
                response.headers[name] = value
        return response


def _explain_errors(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[Response, int]:
        return _json({"error": error.description}), error.code or 500

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[Response, int]:
        return _json({"error": str(error)}), 404 if isinstance(error, NoSuchGameError) else 400

    @app.errorhandler(DamagedGameError)
    def damaged_game(error: DamagedGameError) -> tuple[Response, int]:
        log.warning(str(error))
        words = (
            "This game is damaged, and cannot be opened. You can delete it in the list of games."
        )
        return _json({"error": words}), 400

    @app.errorhandler(StrategyError)
    def failed_bot(error: StrategyError) -> tuple[Response, int]:
        advice = "The page waits no longer, but `play` in the terminal does."
        words = str(error).replace("If it needs longer, raise --timeout.", advice)
        return _json({"error": words}), 502


def _body(shape: type[_Body]) -> _Body:
    if not request.is_json:  # another site's form cannot send JSON
        abort(415, "A request must be JSON.")
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"Cannot read the request: {error}") from None


def _json(facts: object) -> Response:
    return Response(msgspec.json.encode(facts), mimetype="application/json")
