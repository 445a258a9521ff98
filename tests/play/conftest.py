from pathlib import Path
from urllib.parse import urlsplit

import pytest
from helpers import page_client, start_command

from yatzy_sim import load_rules
from yatzy_sim.lineup.entering import enter_all
from yatzy_sim.play import web_store as stored_games
from yatzy_sim.play.session import Offer


class Server:
    """`play --web` in a process of its own."""

    def __init__(self, words):
        self.words, self.port = words, 0
        self.start()

    def start(self):
        self.process = start_command(
            "play", "--web", "--no-browser", "--port", self.port, *self.words
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), self.process.communicate()[1]
        self.port, self.path = urlsplit(self.address).port, urlsplit(self.address).path

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.process.stderr.close()


@pytest.fixture
def serve():
    servers = []

    def start(*words):
        servers.append(Server(words))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


class Site:
    """The page's requests, in this process."""

    def __init__(self, *bots, rules=("yacht", "maxi"), **settings):
        bots = {bot.name: bot for bot in enter_all(bots)}
        cards = {one.name: one for one in map(load_rules, rules)}
        self.games = stored_games.StoredGames(Path("games").absolute(), bots)
        self.offer = Offer(cards, bots, [], **settings)
        self.client = page_client(self.offer, self.games)

    def start(self, *seats, rules="yacht", own_dice=False):
        answer = self.client.post(
            "/games", json={"rules": rules, "seats": seats, "own_dice": own_dice}
        )
        self.path = f"/games/{answer.json.get('key')}"
        return answer

    def facts(self):
        return self.client.get(self.path).json

    def send(self, action="event", **event):
        change = {"version": self.facts()["version"], "action": action, "event": event or None}
        return self.client.post(self.path, json=change)

    def play_on(self, turns=99):
        while turns and (turn := self.facts()["turn"]):
            assert self.send(kind="score", box=next(iter(turn["options"]))).status_code == 200
            answer, turns = self.send("bots"), turns - 1
        return answer


@pytest.fixture
def site():
    sites = []

    def open_site(*bots, **settings):
        sites.append(Site(*bots, **settings))
        return sites[-1]

    yield open_site
    for one in sites:
        one.games.close()


@pytest.fixture(scope="module")
def browser():
    from play.browsing import CHROMIUM
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The browser can look up no host, so that nothing leaves the machine.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[offline])


@pytest.fixture
def page(browser, request):
    """A page on which no script may fail, and which may ask no other server for anything."""
    with browser.new_context(reduced_motion="reduce", **getattr(request, "param", {})) as context:
        context.set_default_timeout(60_000)
        errors, asked = [], set()
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: asked.add(request.url.split("/")[2].split(":")[0]))
        yield context.new_page()
    assert (errors, asked) == ([], {"127.0.0.1"})
