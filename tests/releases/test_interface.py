"""Everything that a release has made public still exists, unchanged."""

import json

import pytest
from releases.interface import PARTS, RELEASES, differences, signature

# The command lines of json_keys are pinned too, so they cannot be made cheaper.
CASES = [
    pytest.param(part, marks=pytest.mark.slow) if part == "json_keys" else part for part in PARTS
]


@pytest.mark.parametrize("part", CASES)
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
