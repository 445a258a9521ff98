"""Writing an experiment's findings as a page in results/."""

from collections.abc import Iterable, Sequence
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results"
HOUSE_RULES = Path(__file__).with_name("rules")
KEEP_HIGH = Path(__file__).with_name("keep_high.py")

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


def page(title: str, script: str, *parts: str) -> str:
    return "\n\n".join([f"# {title}", *parts, f"Made by `python -m experiments.{script}`."]) + "\n"


def save(script: str, text: str) -> None:
    (RESULTS / f"{script}.md").write_text(text, encoding="utf-8")
    print(text)
