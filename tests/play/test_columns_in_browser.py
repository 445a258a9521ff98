import re

from play.browsing import IN_CHROMIUM, begin, button, click, dice_on, on_a_phone, settle, tap

pytestmark = IN_CHROMIUM


@on_a_phone
def test_a_whole_game_of_yamb_on_a_phone(page, serve):
    begin(page, serve("bonus-pace", "--rules", "yamb", "--seed", 5))
    click(page, "Die 5")
    dice = dice_on(page)
    tap(button(page, "Announce Poker"))
    settle(page)
    assert dice_on(page) == dice and button(page, "Roll 4 dice").is_enabled()
    assert page.locator(".card .open button").count() == 1

    was_forced = False
    for _ in range(52):
        if page.get_by_role("button", name="Announce a box").count():
            was_forced = True
            click(page, "^Announce .* announced")
        click(page, r"^Roll \d")
        offers = [one.get_attribute("aria-label") for one in button(page, "^Score ").all()]
        click(page, f"^{max(offers, key=lambda offer: int(offer.split()[1]))}$")
    assert was_forced and page.locator(".verdict").inner_text() == "bonus-pace wins."

    for seat, name in enumerate(["You", "bonus-pace"]):
        tap(page.locator(".tabs button").nth(seat))
        rows = {
            row.locator("th").inner_text(): list(map(int, row.locator("td").all_inner_texts()))
            for row in page.locator(".card tbody tr").all()
        }
        gaps = zip(rows["Max"], rows["Min"], rows["Ones"], strict=True)
        assert rows["Difference"] == [max(high - low, 0) * ones for high, low, ones in gaps]
        recorded = ("Max", "Min", "Upper total", "Column total", "Total")
        total = sum(sum(cells) for label, cells in rows.items() if label not in recorded)
        assert rows["Total"] == [total]
        assert re.search(rf"{name}\s+{total}", page.locator(".standings").inner_text())
    assert page.evaluate("document.documentElement.scrollWidth") == 375
