"""A file is deleted only if this package can tell that it wrote it."""

import os
from pathlib import Path

import pytest
from helpers import leave_a_draft


@pytest.mark.parametrize(
    "words", ["moves greedy -n 2 --out moves.parquet", "tournament greedy -n 2 --csv marks.csv"]
)
def test_a_users_file_that_is_named_like_a_draft_stays(cli, write, words):
    names = [write(name, "mine") for name in (".draft-essay.md", ".draft-2026-notes.txt")]
    cli(*words.split(), "--rules", "yacht")
    assert [Path(name).read_text() for name in names] == ["mine"] * 2


def test_another_machines_draft_stays_until_it_is_old(cli, monkeypatch):
    draft = leave_a_draft(".")
    monkeypatch.setattr("socket.gethostname", lambda: "another-machine")
    cli("moves", "greedy", "-n", 1, "--rules", "yacht", "--out", "first.parquet")
    assert draft.exists()
    os.utime(draft, (0, 0))
    cli("moves", "greedy", "-n", 1, "--rules", "yacht", "--out", "second.parquet")
    assert not draft.exists()
