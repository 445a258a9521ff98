"""What a release has made public is all still there."""

import json
from pathlib import Path

import pytest
from releases.interface import PARTS, differences, signature

RELEASES = sorted(Path(__file__).parent.glob("*.json"))


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_gone_or_changed(part):
    present = PARTS[part]()
    assert RELEASES
    for release in RELEASES:
        released = json.loads(release.read_text("utf-8")).get(part, {})
        assert list(differences(released, present)) == []


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (lambda a, b=1, *, c=2: 0, []),
        (lambda a, b=1, more=0, *, other=0, c=2, **rest: 0, []),
        (lambda a, b=1: 0, ["/c is gone"]),
        (lambda a, b=5, *, c=2: 0, ["/b/default was '1', and is '5'"]),
        (lambda a, more=0, b=1, *, c=2: 0, ["/b/place was 1, and is 2"]),
        (lambda a, b=1, *, c=2, more: 0, ["/more is new, and has no default"]),
    ],
)
def test_additions_pass_and_changes_do_not(present, expected):
    released = signature(lambda a, b=1, *, c=2: 0)
    assert list(differences(released, signature(present))) == expected
