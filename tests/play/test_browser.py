"""Whole games by clicking, in headless Chromium."""

import re
from pathlib import Path

import pytest
from bot_files import HighDice, before_each_box, divides_by_zero
from helpers import NO_VALUES, SMALL_RULES
from play.browsing import (
    IN_CHROMIUM,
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

from yatzy_sim import replay

pytestmark = IN_CHROMIUM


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
    assert page.locator(".chart").first.locator("polyline").count() == len(game.totals)
    return game


def test_alone_with_the_coach(page, serve):
    begin(page, serve("--seed", 1, "--rules", "yacht"))
    while page.locator(".tray").count():
        click(page, "Coach")
        best = page.locator(".coach .hint").first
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
    click(page, "Try again")  # it repeats the move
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
    page.get_by_label("Rules", exact=True).select_option("yacht")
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


def test_saved_rolls_without_values_by_keyboard_alone(page, serve):
    page.goto(serve("--rules", NO_VALUES, "bonus-pace").address)
    expect(button(page, "Start the game")).to_be_focused()
    assert "optimal" not in page.get_by_label("Player 2", exact=True).inner_text()
    press(page, "Enter", "Space", "Tab", "Enter", "6")
    assert (
        page.get_by_role("button", pressed=True).count() == 3 and not button(page, "Coach").count()
    )
    press(page, "r", "u")
    assert "Roll 1 · 2 left" in page.locator(".tray").inner_text()
    press(page, *["ArrowDown", "Enter"] * 19)
    assert page.locator("tr", has_text="Saved rolls").locator("td").first.inner_text() == "38"
    assert "Roll 1 · 40 left" in page.locator(".tray").inner_text()
    press(page, "r", "ArrowUp", "Enter")
    assert assert_ends_like_its_file(page).loss() is None


def test_nothing_that_was_entered_is_lost_and_no_dead_board_is_shown(page, serve):
    server = serve("--rules", "yacht", "--seed", 1)
    begin(page, server)
    press(page, "5", "r", "1", "5", "2")
    before = page.locator(".dice").aria_snapshot()
    server.kill()
    server.start()
    page.reload()
    settle(page)
    assert page.locator(".dice").aria_snapshot() == before and before.count("[pressed]") == 2

    server.kill()
    page.get_by_role("link", name="Games").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    assert not page.locator(".card").count()
    server.words = ("--rules", "classic")
    server.start()
    button(page, "Try again").click()
    expect(page.get_by_label("Rules", exact=True)).to_have_value("classic")
    page.get_by_label("Player 1", exact=True).fill("👩‍👩‍👧 Berg")
    page.reload()
    click(page, "Start the game")
    assert "👩‍👩‍👧 Berg" in page.locator(".tray h2").inner_text()


def test_real_dice_can_be_corrected_without_harm(page, serve, write):
    two = "extra_yatzy = 100\njoker = 'free'\n[boxes]\nsixes = { face = 6 }\n"
    rules = write("two.toml", f"{two}yatzy = {{ needs = '5 alike', points = 50 }}")
    begin(page, serve("--rules", rules, "--own-dice"))
    press(page, *"66666", "Enter")
    click(page, "in Yatzy")
    press(page, *"12345", "Enter")
    click(page, "Undo")
    press(page, *"1266")
    page.reload()
    settle(page)
    press(page, "6", "Enter")  # this takes the roll, and does not press Undo again
    assert (dice_on(page), total_of(page)) == ([1, 2, 6, 6, 6], 50)
    press(page, *"345", "r", *"66666", "Enter")  # the whole hand, with the dice that were held
    expect(page.locator(".tray")).to_contain_text("100 extra points. These dice are a joker")
    click(page, "in Sixes")
    expect(page.locator("header")).to_contain_text("Best 180")

    button(page, "Undo").dblclick()
    expect(button(page, "Enter 2 dice")).to_be_visible()
    settle(page)
    assert "Best" not in page.locator("header").inner_text()
    press(page, *"16", "Enter", "ArrowDown", "Enter")
    expect(page.get_by_text("74 is your best score")).to_be_visible()
    row = page.locator(".standings td").all_inner_texts()
    optimum = re.search(r"is the ([\d.]+) that", page.locator(".ending").inner_text())[1]
    parts = [float(figure.replace("\u2212", "-")) for figure in (optimum, *row[1:])]
    assert sum(parts) == pytest.approx(int(row[0]))


@on_a_phone
def test_the_coach_by_keyboard_keeps_what_is_chosen_in_view(page, serve):
    begin(page, serve("--rules", "yacht", "--seed", 1))
    press(page, "c", "ArrowDown")
    second = page.locator(".coach .hint").nth(1).locator(".small-dice").get_attribute("aria-label")
    press(page, "Enter")
    held = re.findall(r"shows (\d)\" \[pressed", page.locator(".dice").aria_snapshot())
    assert (" ".join(held), total_of(page)) == (second, 0)
    expect(page.locator(".tray")).to_contain_text("used the coach, so no best score")
    for _ in range(14):
        press(page, "ArrowDown")
        assert is_in_view(page.locator(":focus"))
    page.evaluate("scrollTo(0, 0)")
    press(page, "Enter")  # the box is out of sight, so this only shows it
    assert total_of(page) == 0 and is_in_view(page.locator(".card :focus"))
    press(page, "Escape")
    assert not page.locator(".coach").count()
    assert min(link.bounding_box()["height"] for link in page.get_by_role("link").all()) >= 44


@on_a_phone
def test_by_touch_against_bots_and_then_progress_and_practice(page, serve, write):
    names = "--human", "Alexander", "--human", "Alexandra"
    begin(
        page,
        serve(
            "--rules", write("small.toml", SMALL_RULES), "--seed", 3, *names, "optimal", "greedy"
        ),
    )
    assert len(set(page.locator(".short").all_inner_texts())) == 4
    tap(button(page, "Coach"))
    expect(page.locator(".coach .hint").first).to_contain_text("%")
    for turn in range(8):
        tap(page.locator(".card .open").last)
        settle(page)
        if turn % 2:  # the bots have moved, at last to end the game
            assert (
                is_in_view(line := page.locator(".bots-moves")) and "greedy: " in line.inner_text()
            )
    expect(page.locator(".ending")).to_contain_text("Alexander used the coach")
    assert page.locator(".wins polyline").count() == 4
    alexandra = total_of(page, 1)
    expect(page.locator(".ending")).to_contain_text(f"{alexandra} is Alexandra's best score")

    tap(page.get_by_role("link", name="Games"))
    expect(page.locator(".kept li")).to_contain_text(
        re.compile(f"Alexandra {alexandra}.*Decisions")
    )
    tap(page.get_by_role("link", name="Progress"))
    tap(page.get_by_role("link", name="Alexander"))
    expect(page.get_by_text("Your habits show after a game without help")).to_be_visible()
    tap(page.get_by_role("link", name="Practise"))
    expect(page.locator(".card")).to_be_visible()
    first, seen = page.locator(".playing").inner_text(), []
    for _ in range(3):
        tap(page.locator(".card .open").last)  # as in the game, where it was a mistake
        expect(page.locator(".answer")).to_contain_text(re.compile("come back.*Best: .*bonus"))
        tap(button(page, "Next"))
        expect(page.locator(".answer")).to_have_count(0)
        seen.append(page.locator(".playing").inner_text())
    assert first in seen[1:] and first != seen[0]


def test_a_broken_bot_is_repaired_or_left_out(page, serve, write):
    begin(page, serve(write("bot.py", divides_by_zero), "--rules", "yacht"))
    click(page, "in Chance")
    expect(page.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    write("bot.py", before_each_box(fail_in_the_second_turn))
    click(page, "Try again")
    assert "Round 2/" in page.locator("header").inner_text()
    click(page, "in Ones")
    expect(page.get_by_role("alert")).to_contain_text("the second turn")
    total = total_of(page)
    click(page, "Go on without keep-high")
    assert page.locator(".card .total td").all_inner_texts() == [str(total)]
    assert "Round 3/" in page.locator("header").inner_text()


def fail_in_the_second_turn(view):
    if view.turn == 2:
        raise ValueError("the second turn")
