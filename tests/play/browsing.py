"""What the tests in Chromium share."""

import re
import shutil

import pytest
from playwright.sync_api import expect

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)

IN_CHROMIUM = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="the browser tests need Chromium on the PATH"),
]

expect.set_options(timeout=60_000)

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
on_a_phone = pytest.mark.parametrize("page", [PHONE], ids=["phone"], indirect=True)


def button(page, name):
    return page.get_by_role("button", name=re.compile(name))


def settle(page):
    page.wait_for_selector('main[aria-busy="false"] .card')


def click(page, name, index=0):
    button(page, name).nth(index).click()
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def begin(page, server):
    page.goto(server.address)
    click(page, "Start the game")


def dice_on(page):
    return [
        int(name[-1]) for name in re.findall(r"shows \d", page.locator(".dice").aria_snapshot())
    ]


def tap(locator):
    locator.wait_for()
    locator.page.wait_for_timeout(600)  # a quicker tap is taken to be meant for the screen before
    locator.tap()


def total_of(page, seat=0):
    return int(page.locator(".card .total td").nth(seat).inner_text())


def is_in_view(locator):
    return locator.evaluate("""element => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")
