import http.client
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from bot_files import HighDice, before_each_box
from helpers import ROOT, UNDER_WINE, page_client, wait_until

from yatzy_sim import load_rules, replay, review
from yatzy_sim.cli.game import _offer
from yatzy_sim.play import web_store as stored_games
from yatzy_sim.play.best_scores import best_score
from yatzy_sim.play.session import Offer
from yatzy_sim.play.web import make_app
from yatzy_sim.support.files import data_folder
from yatzy_sim.support.system import IS_WINDOWS

ANNA, YACHT = {"name": "Anna"}, load_rules("yacht")


def bot(name):
    return {"name": "", "bot": name}


def test_a_move_is_made_once_even_if_it_comes_twice_at_once(site):
    one, other = site(), site()
    one.start(ANNA)
    change = {"version": 0, "action": "event", "event": {"kind": "hold", "dice": []}}
    with ThreadPoolExecutor() as threads:
        answers = threads.map(lambda own: own.client.post(one.path, json=change), [one, other] * 2)
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]
    assert one.facts()["turn"]["roll"] == 2
    one.send("undo")
    assert one.client.post(one.path, json=change).status_code == 409


def test_nothing_that_is_sent_depends_on_dice_to_come(site):
    """With real dice, every seed must give the same answers, though the engine rolls its own."""
    told = []
    for seed in (1, 2):
        game = site(seed=seed)
        game.start(ANNA, own_dice=True)
        answers = [
            game.send(kind="roll", dice=[1, 2, 5, 5, 6]),
            game.send(kind="hold", dice=[5, 5]),
        ]
        answers += [game.send("hints"), game.client.get(f"{game.path}/game.txt")]
        told.append([answer.text for answer in answers])
    assert told[0] == told[1]
    game = site(seed=987654321)
    game.start(ANNA)
    paths = "/lobby", game.path, f"{game.path}/game.txt"
    assert not any("987654321" in game.client.get(path).text for path in paths)
    assert game.play_on().json["ending"]["seed"] == "987654321"


@pytest.mark.parametrize(("help_", "is_kept"), [(None, True), ("hints", False), ("undo", False)])
def test_the_coach_sets_no_best_score(site, help_, is_kept):
    game = site("optimal", seed=3)
    game.start(ANNA, bot("optimal"))
    game.play_on(1)
    before = game.facts()
    if help_:
        after = game.send(help_).json
        assert after["helped"] and (help_ == "hints") == (after["turn"] == before["turn"])
    ending = game.play_on().json["ending"]
    anna = ending["results"][0]
    assert best_score(YACHT, "Anna") == (anna["total"] if is_kept else None)
    assert ending["verdict"] == "optimal wins."
    assert ending["optimum"] - anna["cost"] + anna["luck"] == pytest.approx(anna["total"])
    assert anna["course"][:: len(YACHT.boxes)] == pytest.approx([ending["optimum"], anna["total"]])


def test_a_bot_keeps_its_memory_over_a_restart_and_an_undo(site, write):
    def counting():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                view.memory["turns"] = view.memory.get("turns", 0) + 1
                if view.memory["turns"] != view.turn:
                    raise ValueError("the memory is wrong")
                return super().choose_box(view)

    file = write("bot.py", counting)
    first = site(file)
    first.start(ANNA, bot("keep-high"))
    first.play_on(3)
    again = site(file)
    again.path = first.path
    again.play_on(1)
    again.send("undo")
    assert again.play_on().json["ending"]


def test_a_game_waits_for_a_bot_that_fails_or_is_missing(site, write, monkeypatch):
    def hanging():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                while Path("hang").exists():
                    time.sleep(0.05)
                return super().choose_box(view)

    monkeypatch.setattr(stored_games, "BOT_SECONDS", 0.5)
    file = write("bot.py", hanging)
    game, without = site(file), site()
    game.start(ANNA, bot("keep-high"))
    without.path = game.path
    assert "name that bot" in without.play_on(1).json["error"]
    Path("hang").touch()
    too_slow = game.send("bots").json["error"]
    assert "keep-high" in too_slow and "--timeout" not in too_slow
    assert "turn of keep-high" in game.send(kind="score", box="chance").json["error"]
    Path("hang").unlink()
    assert game.send("bots").json["turn"]["round"] == 2


def test_each_game_is_saved_in_a_file_of_its_own(site):
    game = site("greedy", file=Path("night.txt"))
    totals = []
    for _ in range(2):
        game.start(ANNA, bot("greedy"), bot("greedy"))
        totals.append([player["total"] for player in game.play_on(2).json["players"]])
    assert [replay(file).totals for file in ("night.txt", "night-2.txt")] == totals
    assert replay("night.txt").names == ["Anna", "greedy", "greedy 2"]
    Path("night-2.txt").write_text("somebody else's")
    game.play_on(1)
    assert Path("night-2.txt").read_text() == "somebody else's" and replay("night-2-2.txt").totals


def test_a_game_goes_on_although_it_cannot_be_saved(site, cli):
    Path("taken").touch()
    game = site(file=Path("taken/night.txt"))
    game.start(ANNA)
    facts = game.send(kind="score", box="chance").json
    assert facts["turn"]["round"] == 2 and "cannot be saved" in facts["warning"]
    Path("file").touch()
    assert "Cannot write to" in cli("play", "--web", "--save", "file/a.txt", status=2).stderr


def test_the_best_score_to_beat_is_that_at_the_end_of_the_game(site):
    games = [site(seed=seed) for seed in (1, 2)]
    for game in games:
        game.start(ANNA)
    for game in games:
        game.play_on(11)
    high, low = sorted(games, key=lambda game: -game.facts()["players"][0]["total"])
    best = high.play_on().json["players"][0]["total"]
    assert low.play_on().json["ending"]["best_note"] == f"Your best is {best}."


@pytest.mark.parametrize(
    ("seats", "rules", "reason"),
    [
        ([ANNA, bot("bot.py")], "yacht", "Unknown bot"),
        ([ANNA, bot("exec:touch loaded")], "yacht", "Unknown bot"),
        ([ANNA], "house.toml", "Unknown rule set"),
        ([ANNA, bot("optimal")], "maxi", "yatzy-sim solve --rules maxi"),
        ([ANNA] * 7, "yacht", "1 to 6 players"),
        ([], "yacht", "1 to 6 players"),
        ([{"name": "a" * 41}], "yacht", "1 to 40"),
        ([{"name": "\x1b[2J"}], "yacht", "printable"),
        ([{"name": 5}], "yacht", "Cannot read the request"),
    ],
)
def test_a_request_chooses_only_among_what_is_offered(site, write, seats, rules, reason):
    def telltale():
        Path("loaded").touch()

    write("bot.py", telltale)
    write("house.toml", 'extends = "yacht"')
    game = site("optimal")
    answer = game.start(*seats, rules=rules)
    assert answer.status_code == 400 and reason in answer.json["error"]
    assert not Path("loaded").exists() and game.client.get("/lobby").json["games"] == []


@pytest.mark.parametrize(
    "event",
    [
        {"kind": "hold", "dice": [1, 1, 1, 1, 1, 1]},
        {"kind": "hold", "dice": [9]},
        {"kind": "roll", "dice": [6, 6, 6, 6, 6]},
        {"kind": "score", "box": "villa"},
        {"kind": "dance"},
        {},
    ],
)
def test_an_impossible_event_changes_nothing(site, event):
    game = site()
    game.start(ANNA)
    before = game.facts()
    assert game.send(**event).status_code == 400 and game.facts() == before


def test_the_games_are_limited_and_a_damaged_one_hides_no_other(site, monkeypatch):
    monkeypatch.setattr(stored_games, "MAX_GAMES", 2)
    game = site()
    keys = [game.start(ANNA).json["key"] for _ in range(2)]
    assert "room for 2 games" in game.start(ANNA).json["error"]
    Path(f"games/{keys[0]}.json").write_text("{")
    assert game.client.get(f"/games/{keys[0]}").json["error"].startswith("This game is damaged")
    assert [
        one["key"] for one in game.client.get("/lobby").json["games"] if one["is_damaged"]
    ] == keys[:1]
    game.client.delete(f"/games/{keys[1]}")
    assert game.client.get(f"/games/{keys[1]}").status_code == 404


def test_a_new_game_has_a_format_version_and_a_later_one_is_refused(site):
    game = site()
    file = Path("games", game.start(ANNA).json["key"] + ".json")
    stored = json.loads(file.read_text())
    assert stored["format_version"] == 2
    file.write_text(json.dumps(stored | {"format_version": 3, "seats": "in a new form"}))
    before, answer = file.read_text(), game.client.get(game.path)
    assert answer.status_code == 400 and file.read_text() == before
    assert "is in format 3" in answer.json["error"] and "Upgrade yatzy-sim" in answer.json["error"]


def test_a_game_that_was_stored_without_a_format_version_opens(site):
    stored = ROOT / "tests" / "stored_play"
    (file,) = shutil.copytree(stored / "data" / "games", Path("games")).glob("*.json")
    assert "format_version" not in json.loads(file.read_text("utf-8"))
    text = site().client.get(f"/games/{file.stem}/game.txt").text
    assert text == (stored / "game.txt").read_text("utf-8")


def test_the_server_answers_its_own_page_alone(serve, cli):
    server = serve()

    def status(path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            headers = {"Content-Type": "application/json"} | headers
            connection.request("POST" if body else "GET", server.path + path[1:], body, headers)
            return connection.getresponse().status

    new = json.dumps({"rules": "yacht", "seats": [ANNA], "own_dice": False})
    assert status("/") == status("/games", new, Origin=f"http://127.0.0.1:{server.port}") == 200
    for host in ("example.org", f"example.org:{server.port}", "127.0.0.1:1"):
        assert status("/lobby", Host=host) == 403
    for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
        assert status("/games", new, Origin=origin) == 403
    assert status("/games", new, **{"Content-Type": "text/plain"}) == 415
    assert status("/games", new + " " * 9_000) == 413
    for path in ("/page/../app.py", "/page/%2e%2e/app.py", "/games/.."):
        assert status(path) == 404
    refusal = cli("play", "--web", "--port", server.port, status=2).stderr
    assert f"Cannot listen on port {server.port}: " in refusal
    assert IS_WINDOWS or "Address already in use" in refusal


def test_nothing_is_served_without_the_secret(serve):
    server, other = serve(), serve()

    def status(method, path):
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request(method, path)
            return connection.getresponse().status

    assert status("GET", f"{server.path}lobby") == 200
    for start in ("/", f"{server.path[:-2]}/", "/%C3%A5/", "//"):
        for path in ("", "lobby", "page/main.js", "progress", "games/0"):
            assert status("GET", start + path) == status("DELETE", start + path) == 403
    assert len(server.path) > 32 and other.path == server.path  # so an open page outlasts a restart
    assert IS_WINDOWS or (data_folder() / "page-secret").stat().st_mode & 0o077 == 0


def test_the_address_that_the_browser_is_started_with_works_only_once():
    client = make_app(Offer({}, {}, []), None, 80, "secret", "ticket").test_client()
    assert client.get("/ticket").location == "/secret/"
    assert client.get("/ticket").status_code == 403


@pytest.mark.skipif(UNDER_WINE, reason="Wine does not list the sockets of a process")
def test_the_server_listens_on_this_machine_alone(serve):
    command = psutil.Process(serve().process.pid)
    sockets = [one for each in (command, *command.children()) for one in each.net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.slow
def test_stopping_the_server_gives_the_status_of_any_stopped_command(serve):
    server = serve()
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", server.path)
        assert connection.getresponse().status == 200
    server.process.terminate()
    assert server.process.wait() == 130


def test_a_slow_bot_keeps_no_other_game_waiting(site, write):
    def wait_to_be_let_go(view):
        Path("thinking").touch()
        while not Path("go").exists():
            time.sleep(0.02)

    game = site(write("bot.py", before_each_box(wait_to_be_let_go)))
    slow = f"/games/{game.start(bot('keep-high'), ANNA).json['key']}"
    with ThreadPoolExecutor() as threads:
        other_tab = game.client.application.test_client()
        answer = threads.submit(other_tab.post, slow, json={"version": 0, "action": "bots"})
        try:
            wait_until(Path("thinking").exists)
            game.start(ANNA)
            assert game.play_on(1).json["turn"]["round"] == 2 and not answer.done()
            assert len(game.client.get("/lobby").json["games"]) == 2
        finally:
            Path("go").touch()
    assert answer.result().json["turn"]["seat"] == 1


def test_the_people_keep_their_dice_when_a_bot_is_left_out(site):
    game = site("greedy", seed=5)
    game.start(bot("greedy"), ANNA)
    dice = game.send("bots").json["turn"]["dice"]
    assert "Only a bot that is to move" in game.send("drop_bot").json["error"]
    game.send(kind="score", box="chance")
    (anna,) = game.send("drop_bot").json["players"]
    assert (anna["last"]["dice"], anna["total"]) == (dice, sum(dice))
    assert game.play_on().json["ending"]["wins"] is None


def test_an_older_game_does_not_claim_a_record_that_has_been_beaten(site):
    endings = {}
    for seed in (1, 2):
        game = site(seed=seed)
        game.start(ANNA)
        endings[game.play_on().json["players"][0]["total"]] = game
    (_, lower), (best, higher) = sorted(endings.items())
    assert lower.facts()["ending"]["best_note"] == f"Your best is {best}."
    assert higher.facts()["ending"]["best_note"] == f"{best} is your best score under these rules."


@pytest.mark.parametrize(
    "damage", [{"seats": []}, {"rules_content": {}}, {"events": [{"kind": "roll"}]}]
)
def test_a_game_with_impossible_content_is_listed_as_damaged(site, damage):
    game = site()
    file = Path("games", game.start(ANNA).json["key"] + ".json")
    file.write_text(json.dumps(json.loads(file.read_text()) | damage | {"summary": None}))
    assert game.client.get(game.path).json["error"].startswith("This game is damaged")
    assert [one["is_damaged"] for one in game.client.get("/lobby").json["games"]] == [True]


def test_the_coach_and_the_ending_know_the_chance_of_winning(site):
    game = site("optimal", seed=2)
    game.start(ANNA, bot("optimal"))
    hints = game.send("hints").json["hints"]
    assert [one["win"] for one in hints] == sorted((one["win"] for one in hints), reverse=True)
    assert 0.3 < hints[0]["win"] < 0.7 and min(one["loss"] for one in hints) == 0
    assert hints[0]["win_text"] == f"~{hints[0]['win']:.1%}"
    anna, other = game.play_on().json["ending"]["wins"]
    assert (anna[0], anna[-1], len(anna)) == (0.5, 0, 25)
    assert [a + b for a, b in zip(anna, other, strict=True)] == pytest.approx([1] * 25)


def test_progress_and_practice_come_from_the_finished_games(site):
    game = site(seed=1)
    game.start(ANNA)
    assert game.client.get("/progress").json == {"choices": []}
    assert "Finish that game" in game.client.get(f"/practice{game.path[6:]}/0").json["error"]
    (result,) = game.play_on().json["ending"]["results"]
    progress = game.client.get("/progress").json
    assert [(one["total"], one["cost"]) for one in progress["games"]] == [
        (result["total"], pytest.approx(result["cost"]))
    ]
    assert review("games").loss == pytest.approx(result["cost"])
    assert replay(next(Path("games").glob("*.json"))).total == result["total"]

    path, worst = f"/practice/{progress['practice'][0]}", result["worst"][0]
    assert game.client.get(path).json["turn"]["dice"] == worst["dice"]
    wrong = game.client.post(path, json={"kind": "score", "box": worst["move"]["box"]}).json[
        "verdict"
    ]
    assert not wrong["is_right"] and wrong["moves"][1]["loss"] == pytest.approx(worst["loss"], 1e-4)
    best = wrong["moves"][0]
    answer = {"kind": "hold", "dice": best["hold"]} if "hold" in best else {"kind": "score", **best}
    assert game.client.post(path, json=answer).json["verdict"]["is_right"]


@pytest.mark.slow
def test_the_guide_is_written_when_it_is_first_asked_for():
    rules = {
        "sixes": load_rules({"name": "only sixes", "dice": 2, "boxes": {"sixes": {"face": 6}}})
    }
    games = stored_games.StoredGames(Path("games"), {})
    client = page_client(Offer(rules, {}, []), games)
    with client.get("/guide?rules=sixes") as first:
        assert "Writing the guide" in first.text
    wait_until(
        lambda: "How to play only sixes" in client.get("/guide?rules=sixes", buffered=True).text,
        seconds=600,  # it may be the first to compile the kernels of `exact`
    )
    assert client.get("/guide?rules=sixes.toml").status_code == 404


def test_a_card_with_a_built_in_name_hides_no_card(write):
    rules = write("my/yahtzee.toml", 'extends = "yacht"')
    offered = _offer((), (), False, None, rules, None, ()).rule_sets
    assert next(iter(offered)) == "yahtzee (yahtzee.toml)" and offered["yahtzee"].extra_yatzy
