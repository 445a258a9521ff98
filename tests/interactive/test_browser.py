"""Whole games by clicking, in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest
from bot_files import HighDice
from playwright.sync_api import expect, sync_playwright

from yatzy_sim import replay

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="the browser tests need Chromium on the PATH"),
]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # The browser can look up no host, so that nothing leaves the machine.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[offline])


@pytest.fixture
def page(browser):
    """A page on which no script may fail, and which may ask no other server for anything."""
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        errors, asked = [], set()
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: asked.add(request.url.split("/")[2].split(":")[0]))
        yield context.new_page()
    assert (errors, asked) == ([], {"127.0.0.1"})


def button(page, name):
    return page.get_by_role("button", name=re.compile(name))


def settle(page):
    page.wait_for_selector('main[aria-busy="false"] .card')


def click(page, name, index=0):
    button(page, name).nth(index).click()
    settle(page)


def begin(page, server):
    page.goto(server.address)
    click(page, "Start the game")


def dice_on(page):
    return [
        int(name[-1]) for name in re.findall(r"shows \d", page.locator(".dice").aria_snapshot())
    ]


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save").click()
    download.value.save_as("saved.txt")
    return replay("saved.txt")


def assert_ends_like_its_file(page):
    expect(page.locator(".verdict")).to_be_visible()
    game = saved(page)
    assert game.finished
    assert list(map(int, page.locator(".card .total td").all_inner_texts())) == game.totals
    assert page.locator(".chart polyline").count() == len(game.totals)
    return game


def test_alone_with_the_coach(page, serve):
    begin(page, serve("--seed", 1, "--rules", "yacht"))
    while page.locator(".tray").count():
        click(page, "Coach")
        best = page.locator(".coach button").first
        is_hold = re.search("Keep|Roll", best.inner_text())
        best.click()
        if is_hold:
            click(page, r"^Roll \d")
        else:
            settle(page)
    game = assert_ends_like_its_file(page)
    assert game.loss() < 0.01 and game.total == replay("optimal", seed=1, rules="yacht").total
    expect(page.get_by_text("sets no best score")).to_be_visible()


def test_against_a_bot_through_every_mishap(page, serve, write):
    def bot():
        class KeepHigh(HighDice):
            def choose_box(self, view):
                if Path("broken").exists():
                    raise ValueError("a loose screw")
                return super().choose_box(view)

    server = serve(write("bot.py", bot), "--save", "game.txt", "--seed", 2)
    begin(page, server)
    first = dice_on(page)
    click(page, "Die 5")
    button(page, "Roll 4 dice").dblclick(delay=60)
    settle(page)
    assert dice_on(page)[4] == first[4] and "Roll 2" in page.locator(".tray").inner_text()

    other = page.context.new_page()
    other.goto(page.url)
    settle(other)
    assert sorted(dice_on(other)) == sorted(dice_on(page))
    click(other, "in Chance")
    # A click by script gives the page no focus, so the page does not load the game again first.
    page.evaluate("document.querySelector('.card .open').click()")
    expect(page.get_by_role("alert")).to_contain_text("another tab")
    expect(page.locator(".news li")).to_contain_text("keep-high")

    other.close()
    server.kill()
    click(page, "in Ones")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    server.start()
    Path("broken").touch()
    click(page, "Try again")
    click(page, "in Ones")
    expect(page.get_by_role("alert")).to_contain_text("a loose screw")
    Path("broken").unlink()
    page.reload()
    settle(page)
    scored = [step for step in saved(page).steps if step.seat == 0 and step.points is not None]
    assert [step.move for step in scored] == ["score chance", "score ones"]
    for _ in range(13):
        page.locator(".card .open th").last.click()
        settle(page)
    assert assert_ends_like_its_file(page).steps == replay("game.txt").steps


def test_two_people_with_their_own_dice(page, serve):
    name = '<img src=x onerror="alert(1)">: #1'
    page.goto(serve().address)
    page.get_by_label("Card").select_option("yacht")
    page.get_by_label("Player 1", exact=True).fill(name)
    button(page, "Person").click()
    page.get_by_label("own dice").check()
    click(page, "Start the game")
    for face in "64466":
        click(page, f"Enter a {face}")
    click(page, "Use these dice")
    click(page, "Die 5")
    click(page, "Roll 4 dice")
    page.keyboard.type("666\n")  # Enter must neither take a short roll nor fill it up
    page.keyboard.type("6")
    click(page, "Use these dice")
    button(page, "Score 50 in Yatzy").dblclick(delay=60)
    settle(page)
    for _ in range(23):
        page.keyboard.type("12345")
        page.keyboard.press("Enter")
        click(page, "^Score")
    game = assert_ends_like_its_file(page)
    assert (game.names, game.totals) == ([name, "Player 2"], [110, 60])
    expect(page.locator(".verdict")).to_have_text(f"{name} wins.")
    assert page.locator("main img").count() == 0


def test_maxi_without_its_table_by_keyboard_alone(page, serve):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
            settle(page)

    page.goto(serve("--rules", "maxi", "bonus-pace").address)
    expect(button(page, "Start the game")).to_be_focused()
    press("Enter", "Space", "Tab", "Enter", "6")
    assert (
        page.get_by_role("button", pressed=True).count() == 3 and not button(page, "Coach").count()
    )
    press("r", "u")
    assert "Roll 1 · 2 left" in page.locator(".tray").inner_text()
    press(*["ArrowDown", "Enter"] * 19)
    assert "Roll 1 · 40 left" in page.locator(".tray").inner_text()
    press("r", "ArrowUp", "Enter")
    assert assert_ends_like_its_file(page).loss() is None
