"""Writing an experiment's findings as a section of a page in results/."""

import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil
from joblib import cpu_count

RESULTS = Path(__file__).parents[1] / "results"
HOUSE_RULES = Path(__file__).with_name("rules")
KEEP_HIGH = Path(__file__).with_name("bots") / "keep_high.py"

GREEDY_READINGS = [
    f"greedy:face_ties={face},box_ties={box}"
    for face in ("low", "high")
    for box in ("last", "first")
]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def verdict(holds: bool) -> str:
    return "holds" if holds else "**does not hold**"


def hardware() -> str:
    """Describe this machine, for a page that reports times."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    vectors = " with AVX-512" if any("avx512f" in line for line in lines) else ""
    return (
        f"{cpu_count()} cores of {names[0] if names else platform.processor()}{vectors}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python "
        f"{platform.python_version()}"
    )


def section(heading: str, script: str, *parts: str) -> str:
    """The text of one script's section. Headings within `parts` start at level three."""
    made_by = f"Made by `python -m experiments.{script}`."
    return "\n\n".join([f"## {heading}", *parts, made_by])


def split_page(text: str) -> list[str]:
    """A page's title with its introduction, and then each of its sections."""
    return re.split(r"\n+(?=## )", text.rstrip("\n"))


def save(page: str, text: str) -> None:
    """Replace the section of a page that has the heading of `text`, or else add it at the end."""
    print(text)
    file = RESULTS / f"{page}.md"
    parts = [*split_page(file.read_text(encoding="utf-8")), text]
    by_heading = {part.partition("\n")[0]: part for part in parts}
    file.write_text("\n\n".join(by_heading.values()) + "\n", encoding="utf-8")
