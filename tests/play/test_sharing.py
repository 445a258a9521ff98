"""`play --web --share`. The phones are in network namespaces that the tests make."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from bot_files import before_each_box, divides_by_zero
from helpers import COMMAND, SMALL_RULES, page_client

from yatzy_sim import InputError
from yatzy_sim.play import sharing
from yatzy_sim.play.sharing import VisitorsGames

ANNA, HOST = {"name": "Anna"}, "10.77.0.1"


def visitor_of(site):
    return page_client(site.offer, VisitorsGames(site.games))


def test_a_visitor_sees_only_the_games_in_play_and_deletes_none(site):
    earlier = site()
    earlier.start(ANNA)
    unfinished = earlier.path
    earlier.start(ANNA)
    earlier.play_on()
    host = site()
    visitor, key = visitor_of(host), earlier.path.rpartition("/")[2]
    host.client.get(earlier.path)
    assert visitor.get("/lobby").json["games"] == [] == visitor.get("/progress").json["choices"]
    for path in (
        earlier.path,
        unfinished,
        f"{unfinished}/version",
        f"{unfinished}/game.txt",
        f"/practice/{key}/0",
        f"/guide?game={key}",
    ):
        assert visitor.get(path).status_code == 404
    assert visitor.post(earlier.path, json={"version": 12, "action": "undo"}).status_code == 404

    host.client.get(unfinished)
    move = {"version": 0, "action": "event", "event": {"kind": "score", "box": "ones"}}
    assert visitor.post(unfinished, json=move).status_code == 200
    assert host.client.get(f"{unfinished}/version").json == {"version": 1}
    assert [visitor.delete(path).status_code for path in (unfinished, earlier.path)] == [400, 400]
    assert len(host.client.get("/lobby").json["games"]) == 2


def test_a_visitor_reaches_no_file(site, write):
    bot, rules = write("bot.py", before_each_box(divides_by_zero)), write("small.toml", SMALL_RULES)
    host = site(bot, rules=[rules])
    visitor, (name,) = visitor_of(host), host.offer.bots

    def start(rules, seat):
        return visitor.post("/games", json={"rules": rules, "seats": [seat], "own_dice": False})

    assert (
        start(rules, ANNA).status_code
        == start("small", {"name": "", "bot": bot}).status_code
        == 400
    )
    assert visitor.get("/page/../web.py").status_code == 404
    path = f"/games/{start('small', {'name': '', 'bot': name}).json['key']}"
    failure = visitor.post(path, json={"version": 0, "action": "bots"})
    assert failure.status_code == 502 and "bot.py" not in failure.text
    assert "small.toml" not in visitor.get(f"{path}/game.txt").text
    assert "small.toml" in host.client.get(f"{path}/game.txt").text


def test_only_private_networks_are_shared(monkeypatch):
    def having(**addresses):
        found = {
            name: [SimpleNamespace(family=socket.AF_INET, address=one)]
            for name, one in addresses.items()
        }
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
        monkeypatch.setattr(
            psutil,
            "net_if_stats",
            lambda: {name: SimpleNamespace(isup=name != "down") for name in found},
        )
        return sharing.local_addresses()

    others = {"lo": "127.0.0.1", "public": "8.1.2.3", "idle": "169.254.0.9", "down": "10.0.0.2"}
    assert having(wifi="192.168.1.7", **others) == {"192.168.1.7": "wifi"}
    with pytest.raises(InputError, match="needs a private network"):
        having(**others)


@pytest.fixture
def network():
    """The commands that run a program on a host and on each of two phones, joined by a bridge."""
    names = host, *phones = [f"yatzy{os.getpid()}-{index}" for index in range(3)]

    def ip(*words):
        subprocess.run(["ip", *words], check=True, capture_output=True)

    if (
        not shutil.which("ip")
        or subprocess.run(["ip", "netns", "add", host], check=False).returncode
    ):
        pytest.skip("network namespaces need iproute2 and root")
    try:
        ip("-n", host, "link", "add", "wifi", "type", "bridge")
        ip("-n", host, "address", "add", f"{HOST}/24", "dev", "wifi")
        for index, phone in enumerate(phones, 2):
            ip("netns", "add", phone)
            ip(
                "-n",
                host,
                "link",
                "add",
                f"port{index}",
                "type",
                "veth",
                "peer",
                "wifi",
                "netns",
                phone,
            )
            ip("-n", host, "link", "set", f"port{index}", "master", "wifi", "up")
            ip("-n", phone, "address", "add", f"10.77.0.{index}/24", "dev", "wifi")
        for name in names:
            for link in ("lo", "wifi"):
                ip("-n", name, "link", "set", link, "up")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False, capture_output=True)


@pytest.fixture
def serve_on_host(network):
    servers = []

    def start(*words):
        command = [*network[0], *COMMAND, "play", "--web", "--no-browser", "--port", "0", *words]
        servers.append(
            server := subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8")
        )
        links = (re.match(r"http://\S+", line) for line in server.stdout)
        return [next(filter(None, links))[0] for _ in range(1 + ("--share" in words))]

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def status_from(machine, address, *options):
    command = [
        *machine,
        "curl",
        "--silent",
        "--noproxy",
        "*",
        "--max-time",
        "20",
        "--output",
        os.devnull,
    ]
    asked = [*command, "--write-out", "%{http_code}", *options, address]
    return subprocess.run(asked, capture_output=True, text=True, check=False).stdout


def listening_on(machine):
    found = subprocess.run([*machine, "ss", "-ltnH"], capture_output=True, text=True, check=True)
    return sorted(line.split()[3].partition(":")[0] for line in found.stdout.splitlines())


@pytest.mark.slow
def test_without_share_nothing_listens_beyond_loopback(network, serve_on_host):
    (own,) = serve_on_host()
    assert status_from(network[0], own) == "200"
    assert listening_on(network[0]) == ["127.0.0.1"]


@pytest.mark.slow
def test_nothing_is_served_without_the_links_secret(network, serve_on_host):
    (own, link), (host, phone, _) = serve_on_host("--share"), network
    assert listening_on(host) == [HOST, "127.0.0.1"]
    assert status_from(phone, link) == status_from(phone, f"{link}lobby") == "200"
    root, with_hosts_secret = link.rsplit("/", 2)[0], own.replace("127.0.0.1", HOST)
    for address in (root, f"{root}/lobby", f"{root}/page/main.js", with_hosts_secret):
        assert status_from(phone, address) == "403"
    assert status_from(phone, with_hosts_secret, "--header", f"Host: {own.split('/')[2]}") == "403"
    assert status_from(phone, link, "--header", "Origin: http://elsewhere.test") == "403"


@pytest.mark.slow
def test_two_phones_finish_a_game_together(network, serve_on_host, write):
    from play.browsing import CHROMIUM, PHONE, button, settle, tap
    from playwright.sync_api import expect, sync_playwright

    if not CHROMIUM:
        pytest.skip("the browser tests need Chromium on the PATH")
    people = "--human", "Anna", "--human", "Erik"
    _, link = serve_on_host(
        "greedy", *people, "--share", "--rules", write("small.toml", SMALL_RULES)
    )
    with sync_playwright() as playwright:
        pages, errors = [], []
        for index, phone in enumerate(network[1:]):
            script = Path(
                write(f"phone{index}", f'#!/bin/sh\nexec {" ".join(phone)} {CHROMIUM} "$@"\n')
            )
            script.chmod(0o755)
            browser = playwright.chromium.launch(
                executable_path=script.absolute(), args=["--no-proxy-server"]
            )
            pages.append(browser.new_page(reduced_motion="reduce", **PHONE))
            pages[-1].on("pageerror", errors.append)
            pages[-1].goto(link)
        tap(button(pages[0], "Start the game"))
        tap(pages[1].locator(".kept a"))  # it appears without a reload
        assert not pages[1].get_by_role("button", name="Delete").count()
        for turn in range(8):
            mover, watcher = pages[turn % 2], pages[1 - turn % 2]
            whose = f"{people[1 + turn % 2 * 2]}, round {turn // 2 + 1}"
            for roll in (1, 2):
                for page in pages:
                    expect(page.locator("#spoken")).to_contain_text(f"{whose}, roll {roll}")
                    settle(page)
                assert (
                    watcher.locator("#spoken").inner_text() == mover.locator("#spoken").inner_text()
                )
                tap(
                    button(mover, "^Roll")
                    if roll == 1
                    else mover.locator(".card .open button").first
                )
        for page in pages:
            expect(page.locator(".verdict")).to_be_visible()
            assert not page.locator("#problem").inner_text()
        totals = [page.locator(".card .total td").all_inner_texts() for page in pages]
        assert totals[0] == totals[1] and len(totals[0]) == 3 and not errors
