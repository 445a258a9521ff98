"""The web server of `play --web`: its routes, and the checks that keep strangers out."""

import mimetypes
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Literal, NoReturn, TypeVar

import click
import msgspec
from filelock import FileLock
from flask import Blueprint, Flask, Response, abort, request
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server
from werkzeug.exceptions import HTTPException

from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.coach.game_record import DamagedGameError, Seat
from yatzy_sim.coach.judged_game import Event
from yatzy_sim.lineup.registry import Registry
from yatzy_sim.play.session import Offer, Session
from yatzy_sim.play.sharing import VisitorsGames, invitation, local_addresses
from yatzy_sim.play.web_facts import Facts, game_facts, hint_facts, lobby_facts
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

_GUIDES = Guides()


def serve(offer: Offer, port: int, *, opens_browser: bool, shares: bool = False) -> NoReturn:
    """Serve the page until the process is stopped. With `shares`, also to the local network."""
    shipped = (found for found in Registry().shipped() if found.is_built_in)
    built_in = [one for one in shipped if one.values.keys() == one.description.parameters.keys()]
    others = {bot.name: bot for bot in built_in if bot.name not in offer.bots}
    offer = replace(offer, bots={**offer.bots, **others}, is_shared=shares)
    networks = local_addresses() if shares else {}
    with ExitStack() as exits:
        listener = exits.enter_context(_listen(_LOOPBACK, port))
        port, secret = listener.getsockname()[1], _page_secret()
        shared = [exits.enter_context(_listen(address, port)) for address in networks]
        games = exits.enter_context(closing(StoredGames(data_folder() / "games", offer.bots)))
        ticket = secrets.token_urlsafe() if opens_browser else None
        server = _server(make_app(offer, games, port, secret, ticket), [listener])
        click.echo(f"http://{_LOOPBACK}:{port}/{secret}/")
        if shared:  # visitors get a server and a secret of their own, which lasts as long as this
            secret = secrets.token_hex(16)
            app = make_app(offer, VisitorsGames(games), port, secret, addresses=list(networks))
            threading.Thread(target=_server(app, shared).run, daemon=True).start()
            for address, interface in networks.items():
                click.echo(invitation(f"http://{address}:{port}/{secret}/", interface))
        log.info("The game is there until you press Ctrl-C. Every move is kept.")
        if ticket:  # on a thread, since a browser in the terminal does not return
            address = f"http://{_LOOPBACK}:{port}/{ticket}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
    raise KeyboardInterrupt  # waitress returns only because it has caught one


def _server(app: Flask, listeners: list[socket.socket]) -> MultiSocketServer | BaseWSGIServer:
    return create_server(
        app,
        sockets=listeners,
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=4 * MAX_REQUEST_BYTES,  # other sites on localhost set cookies
        threads=8,
    )


def _page_secret() -> str:
    """The secret in the page's address. It is kept, so that an open page outlasts a restart."""
    file = data_folder() / "page-secret"
    with writing_to(file), FileLock(file.with_suffix(".lock")):
        if not (file.exists() and file.stat().st_size):
            with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "w") as new:
                new.write(secrets.token_hex(16))
        return file.read_text("ascii").strip()


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port))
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
    offer: Offer,
    games: StoredGames | VisitorsGames,
    port: int,
    secret: str,
    ticket: str | None = None,
    addresses: Sequence[str] = (_LOOPBACK, "localhost"),
) -> Flask:
    """The server's routes, which all lie under /`secret`/.

    The address /`ticket` leads there once. The browser is started with that address, because other
    users of the machine can read a process's arguments.
    """
    for suffix, kind in _FILE_TYPES.items():  # Windows may have wrong ones in its registry
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__, static_folder="page", static_url_path=f"/{secret}/page")
    routes = Blueprint("routes", __name__, url_prefix=f"/{secret}")
    is_host = isinstance(games, StoredGames)
    _guard(app, {f"{name}:{port}".removesuffix(":80") for name in addresses}, secret, ticket)
    _explain_errors(app, is_host)

    def facts_of(session: Session) -> Facts:
        return game_facts(session) | {"is_shared": offer.is_shared}

    @routes.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @routes.get("/lobby")
    def lobby() -> Response:
        return _json(lobby_facts(offer, games.listing()) | {"is_host": is_host})

    @routes.post("/games")
    def start() -> Response:
        new = _body(_NewGame)
        return _json({"key": games.add(offer.record(new.rules, new.seats, new.own_dice))})

    @routes.get("/games/<key>")
    def show(key: str) -> Response:
        with games.open(key) as session:
            return _json(facts_of(session))

    @routes.get("/games/<key>/version")
    def version(key: str) -> Response:
        """This takes no lock, so a phone can ask while a bot thinks."""
        return _json({"version": games.record(key).version})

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
            warning = session.save_failure if is_host else ""
            return _json(facts_of(session) | hints | {"warning": warning})

    @routes.delete("/games/<key>")
    def delete(key: str) -> Response:
        games.delete(key)
        return _json({})

    @routes.get("/games/<key>/game.txt")
    def game_file(key: str) -> Response:
        with games.open(key) as session:
            return Response(session.text(names_files=is_host), mimetype="text/plain")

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
        if not (page := _GUIDES.page(rules)):
            return app.send_static_file("writing.html")
        policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        return Response(page.read_bytes(), headers={"Content-Security-Policy": policy})

    app.register_blueprint(routes)
    return app


def _guard(app: Flask, hosts: set[str], secret: str, ticket: str | None) -> None:
    tickets = {ticket: secret}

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


def _explain_errors(app: Flask, is_host: bool) -> None:
    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[Response, int]:
        return _json({"error": error.description}), error.code or 500

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[Response, int]:
        words = str(error) if is_host else str(error).partition("\n")[0]  # the rest may be code
        return _json({"error": words}), 404 if isinstance(error, NoSuchGameError) else 400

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
        if not is_host:  # the message quotes the bot's code
            log.warning(words)
            words = "A bot has failed. The host's terminal says why."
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
