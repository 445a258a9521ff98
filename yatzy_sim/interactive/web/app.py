"""The page's requests, and the guards that keep other sites out."""

from dataclasses import dataclass
from typing import Literal, TypeVar

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from yatzy_sim.analysis.single_game import Event
from yatzy_sim.bots.errors import StrategyError
from yatzy_sim.interactive.offer import Offer
from yatzy_sim.interactive.record import Seat
from yatzy_sim.interactive.web.facts import game_facts, hint_facts, lobby_facts
from yatzy_sim.interactive.web.stored_games import NoSuchGameError, StoredGames
from yatzy_sim.support.errors import InputError

MAX_REQUEST_BYTES = 8_192

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_Body = TypeVar("_Body")


@dataclass(frozen=True)
class _NewGame:
    card: str
    seats: list[Seat]
    own_dice: bool


@dataclass(frozen=True)
class _Wish:
    version: int  # of the game, as the page shows it
    action: Literal["event", "undo", "hints", "bots"]
    event: Event | None = None


def make_app(offer: Offer, games: StoredGames, port: int) -> Flask:
    app = Flask(__name__, static_folder="page", static_url_path="/page")
    _guard(app, port)
    _explain_errors(app)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/lobby")
    def lobby() -> Response:
        return _json(lobby_facts(offer, games.records()))

    @app.post("/games")
    def start() -> Response:
        new = _body(_NewGame)
        return _json({"key": games.add(offer.record(new.card, new.seats, new.own_dice))})

    @app.get("/games/<key>")
    def show(key: str) -> Response:
        with games.open(key) as session:
            return _json(game_facts(session))

    @app.post("/games/<key>")
    def change(key: str) -> Response:
        wish, hints = _body(_Wish), {}
        with games.open(key) as session:
            if wish.version != session.record.version:
                abort(409, "The game had moved on, perhaps in another tab. This is how it stands.")
            match wish:
                case _Wish(action="undo"):
                    session.undo()
                case _Wish(action="hints"):
                    hints = {"hints": hint_facts(session.rules, session.hints())}
                case _Wish(action="bots"):
                    session.let_bots_play()
                case _Wish(event=Event() as event):
                    session.take(event)
                case _:
                    raise InputError("The request has no event.")
            facts = game_facts(session) | hints
        return _json(facts | {"warning": session.save_failure})

    @app.delete("/games/<key>")
    def delete(key: str) -> Response:
        games.delete(key)
        return _json({})

    @app.get("/games/<key>/game.txt")
    def game_file(key: str) -> Response:
        with games.open(key) as session:
            return Response(session.text(), mimetype="text/plain")

    return app


def _guard(app: Flask, port: int) -> None:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.before_request
    def refuse_other_sites() -> None:
        host = request.headers.get("Host", "").lower()
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            abort(403, "The game answers only its own page.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _explain_errors(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[Response, int]:
        return _json({"error": error.description}), error.code or 500

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[Response, int]:
        return _json({"error": str(error)}), 404 if isinstance(error, NoSuchGameError) else 400

    @app.errorhandler(StrategyError)
    def failed_bot(error: StrategyError) -> tuple[Response, int]:
        return _json({"error": str(error)}), 502


def _body(shape: type[_Body]) -> _Body:
    if not request.is_json:  # another site's form cannot send JSON
        abort(415, "A request must be JSON.")
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"Cannot read the request: {error}") from None


def _json(facts: object) -> Response:
    return Response(msgspec.json.encode(facts), mimetype="application/json")
