"""What the manual promises is as the snapshot has it."""

import pytest
from helpers import slow_case
from releases.interface import PARTS, pinned


@pytest.mark.parametrize("part", [slow_case(one) if one == "json_keys" else one for one in PARTS])
def test_the_snapshot_is_current(part):
    assert list(PARTS[part]()) == pinned(part) != [], "see tests/releases/interface.py"
