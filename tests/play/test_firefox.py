"""A whole game in Firefox. Playwright cannot drive a stock Firefox, so this uses Selenium."""

import shutil

import pytest
from helpers import SMALL_RULES, wait_until

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
DRIVER = shutil.which("geckodriver")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (FIREFOX and DRIVER), reason="it needs Firefox and geckodriver"),
]


@pytest.fixture
def firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # so that nothing leaves the machine
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as browser:
        browser.set_window_size(500, 750)
        browser.implicitly_wait(60)
        yield browser


def test_a_game_by_mouse_and_keyboard_with_a_restart_and_then_practice(firefox, serve, write):
    from selenium.webdriver import ActionChains, Keys

    def find(selector):
        return firefox.find_element("css selector", selector)

    def press(*keys):
        for key in keys:
            find('main[aria-busy="false"] .card')
            ActionChains(firefox).send_keys(key).perform()
        find('main[aria-busy="false"] .card')

    def dice():
        return find(".dice").get_attribute("aria-label")

    server = serve("--rules", write("small.toml", SMALL_RULES), "--own-dice", "optimal")
    firefox.get(server.address)
    find("form .primary").click()
    press(*"555", Keys.ENTER, "c", Keys.ENTER)
    assert find(".total td").text == "25"  # the coach's 15 in Fives earns the bonus
    assert "optimal" in find(".bots-moves").text
    press(*"123", Keys.ENTER)
    find('[data-key="u"]').click()
    press(*"25")
    server.kill()
    server.start()
    firefox.refresh()
    press()
    assert dice().endswith("2 5")
    press("5", Keys.ENTER, *"23", "r", *"555", Keys.ENTER, Keys.UP, Keys.ENTER)
    assert find(".total td").text == "45"
    for _ in range(2):
        press(*"136", Keys.ENTER, Keys.DOWN, Keys.ENTER)
    assert "You\n45" in find(".standings").text and find(".wins polyline")

    find('a[href^="#progress"]').click()
    find('a[href^="#practice"]').click()
    find(".card .open button").send_keys(Keys.ENTER)
    wait_until(lambda: "Best: " in find(".answer").text)
