"""Quick fingers, lost connections and small screens, in headless Chromium."""

import re

import pytest
from helpers import SMALL_RULES
from play.browsing import (
    IN_CHROMIUM,
    PHONE,
    begin,
    button,
    click,
    dice_on,
    is_in_view,
    on_a_phone,
    press,
    settle,
    tap,
    total_of,
)
from playwright.sync_api import expect

pytestmark = IN_CHROMIUM

TWO_PEOPLE = "--human", "Anna", "--human", "Erik"


def finish(page):
    while page.locator(".tray").count():
        page.locator(".card .open th").last.click()
        settle(page)


def tap_twice(locator):
    box = locator.bounding_box()
    locator.page.wait_for_timeout(600)
    for pause in (360, 600):
        locator.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        locator.page.wait_for_timeout(pause)


def test_trying_again_plays_the_dice_that_are_held_now(page, serve):
    server = serve("--rules", "yacht", "--seed", 1)
    begin(page, server)
    dice = dice_on(page)
    press(page, "2", "3")
    server.kill()
    press(page, "r", "2", "3", "5")
    server.start()
    click(page, "Try again")
    assert (
        f"keep {dice[4]} " in page.request.get(f"{page.url.replace('#', 'games/')}/game.txt").text()
    )


@on_a_phone
def test_a_second_tap_does_not_act_on_what_the_first_has_brought(page, serve, write):
    begin(page, serve("--rules", write("small.toml", SMALL_RULES), "--seed", 3, *TWO_PEOPLE))
    tap_twice(page.locator(".card .open th").last)
    expect(page.locator(".tray h2")).to_contain_text("Erik")
    finish(page)
    tap(page.get_by_role("link", name="Progress and practice for Erik"))
    expect(page.get_by_label("The player and the rules")).to_have_value("Erik · small")
    tap(page.get_by_role("link", name="Practise"))
    tap(page.locator(".card .open").last)
    tap(button(page, "Next"))
    row = "() => document.querySelector('.card .open')?.getBoundingClientRect().toJSON()"
    box = page.wait_for_function(row).json_value()  # a locator may wait too long between tries
    page.touchscreen.tap(box["x"] + 20, box["y"] + 10)
    page.wait_for_timeout(600)
    assert not page.locator(".answer").count()


def test_progress_leads_to_its_games_and_practice_skips_a_deleted_one(page, serve, write):
    server, games = serve("--rules", write("small.toml", SMALL_RULES), "--seed", 3), []
    for keys in ("", "c", ""):
        begin(page, server)
        press(page, *keys)
        finish(page)
        games.append(page.url)
    page.get_by_role("link", name="Progress and practice").click()
    expect(page.get_by_text("In 2 games without help")).to_be_visible()
    assert len(page.locator("polyline").get_attribute("points").split()) == 2
    expect(page.locator(".habits li").first).to_contain_text(re.compile("In round . of your game"))
    page.locator(".chart a", has=page.locator(".apart")).click()
    expect(page).to_have_url(games[1])

    page.go_back()
    page.get_by_role("link", name="Practise").click()
    expect(page.locator(".card")).to_be_visible()
    for game in games:
        page.request.delete(game.replace("#", "games/"))
    page.locator(".card .open").last.click()
    expect(page.get_by_role("alert")).to_contain_text("skipped")
    expect(page.get_by_text("No position is left")).to_be_visible()


def test_a_bot_stays_chosen_while_another_card_is_looked_at(page, serve):
    page.goto(serve("optimal").address)
    rules, bot = page.get_by_label("Rules", exact=True), page.get_by_label("Player 2", exact=True)
    rules.select_option("maxi")
    expect(page.get_by_text("It stands in for optimal")).to_be_visible()
    rules.select_option("scandinavian")
    expect(bot).to_have_value("optimal")


def test_faces_that_are_typed_before_the_server_answers_count(page, serve):
    begin(page, serve("--rules", "yahtzee", "--own-dice", *TWO_PEOPLE))
    press(page, *"66666", "Enter")
    click(page, "Score 50")
    press(page, *"12346", "Enter", "ArrowDown", "Enter", *"12666", "Enter", *"345")
    waiting = []
    page.route("**/games/*", lambda route: waiting.append(route), times=1)
    page.keyboard.type("r66\n", delay=50)
    waiting[0].continue_()
    click(page, "in Sixes")
    assert total_of(page) == 180
    expect(page.locator(".news")).to_contain_text("30 in Sixes, and 100 extra")


@pytest.mark.parametrize(
    "page",
    [
        PHONE | {"viewport": {"width": 320, "height": 568}},
        PHONE | {"viewport": {"width": 667, "height": 375}},
    ],
    ids=["narrow", "sideways"],
    indirect=True,
)
def test_a_small_screen_shows_rows_names_and_scoring_with_the_coach_open(page, serve):
    begin(page, serve("--seed", 1, *TWO_PEOPLE))
    assert page.locator("h1").evaluate("title => title.scrollWidth <= title.clientWidth")
    tap(button(page, "Coach"))
    expect(page.locator(".coach")).to_contain_text(re.compile("~.*estimated chance"))
    assert sum(map(is_in_view, page.locator(".card .open").all())) >= 4
    assert all(map(is_in_view, page.locator(".hint").all()))
    tap(button(page, "Show scoring"))
    assert is_in_view(page.get_by_text("Scores the sum of the 1s"))
    page.evaluate("scrollTo(0, 300)")
    assert is_in_view(page.locator("thead").get_by_text("Anna").first)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
