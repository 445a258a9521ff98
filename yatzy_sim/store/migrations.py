"""Opening what earlier releases have stored.

Each function takes the JSON content of a file in any released format, and returns it in the present
one. Keys that are no longer used are left in, since the reader ignores them. The file itself is
rewritten only when its run, league, tuning or game is continued.

| File           | Format | Release | How it differs from the next format                          |
|----------------|--------|---------|--------------------------------------------------------------|
| `run.json`     | 1      | 1.0     | It has no hashes of files, and its parts have no stamps.     |
|                | 2      | 1.1     | It keeps no copies of bots.                                  |
|                | 3      | 1.2     | It has full paths, and hashes of objects and of `sheet.py`.  |
| `tune.json`    | 1      | 1.1     | Its bot is recorded as in a run of format 2 or 3.            |
| `league.json`  | 1      | 1.2     | Only its matches know of `--no-code`.                        |
| A page's game  | None   | 1.1     | It does not say who was helped, or how.                      |
|                | 1      | 1.2     | Rules that were given as JSON are recorded as a path.        |
| A best score   | None   | 1.0     | It is one file, and not a folder with a file for each game.  |
|                | None   | 1.2     | Each file is a number, and does not say whose score it is.   |
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yatzy_sim.support.paths import without_home

if TYPE_CHECKING:
    from yatzy_sim.store.parquet import Footer

Content = dict[str, Any]


def migrate_run(content: Content, run: Path) -> Content:
    if content["format_version"] >= 4:
        return content
    records = list(map(_migrate_record, content["strategies"]))
    for record in records if content["format_version"] == 1 else ():
        parts = (run / "games" / record["folder"]).glob("*.parquet")
        record["unstamped_parts"] = sorted(part.name for part in parts)
    return content | {"strategies": records}


def migrate_tuning(content: Content) -> Content:
    is_current = content.get("format_version", 1) >= 2
    return content if is_current else content | {"bot": _migrate_record(content["bot"])}


def _migrate_record(record: Content) -> Content:
    """Drop a `code` that is no longer computed. The bot's games then show if it is the same."""
    code = record.get("code")
    if re.fullmatch(r"\w+ revision \d+", record["identity"]):
        code = record["identity"]
    elif code and (record["argument"] is None or code.startswith("Sheet ")):
        code = None
    return record | {"code": code and without_home(code)}


def migrate_league(content: Content, league: Path) -> Content:
    if content.get("format_version", 1) >= 2:
        return content
    stores_code = True
    for file in league.glob("matches/*/run.json"):
        with suppress(OSError, ValueError):  # a damaged match is reported when it is read
            stores_code &= json.loads(file.read_bytes()).get("store_code", True)
    return content | {"store_code": stores_code}


def migrate_game(content: Content) -> Content:
    if content.get("format_version", 1) >= 2:
        return content
    helps = content.get("helps", {})
    if content.get("helped") and not helps:
        helps = {seat["name"]: ["the coach or undo"] for seat in content["seats"]}
    source = re.sub(r'^.*?[/\\](?=\{["}])', "", content["rules_source"], count=1)
    return content | {"format_version": 2, "helps": helps, "rules_source": source}


def nameless_scores(folder: Path) -> Iterator[int]:
    """The scores that were stored without a name, in the rules' `folder` of scores or beside it."""
    for file in [folder.with_suffix(".txt"), *folder.glob("*.txt")]:
        with suppress(OSError, ValueError):
            yield int(file.read_text(encoding="utf-8-sig"))


def nameless_score_file(scores: Path) -> Path:
    """The file that held a game's score before the file `scores` held each person's."""
    return scores.with_suffix(".txt")


def unstamped_faults(
    part: Path, games: range, footer: "Footer", columns: list[str], names: list[str]
) -> Iterator[str]:
    """Each reason why a part of format 1 cannot be one with these columns and players' names."""
    from yatzy_sim.store.parquet import first_names

    if ("regret" in footer.columns) != ("regret" in columns):
        yield f"it was played {'without' if 'regret' in columns else 'with'} `luck_adjust`"
    if footer.columns != columns:
        yield "its columns are those of other `rules`, or of another `kind` of run"
    if footer.rows != len(games) * len(names):
        yield "it holds other games than its name says"
    if (found := first_names(part, len(names))) != names:
        yield f"it was played under the `name` {', '.join(found)}"
