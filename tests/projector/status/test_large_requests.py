"""Checking many requests holds the text of one at a time."""

import random

import pytest

from tests.support.memory import allocated

SIZE = 1_000_000


@pytest.mark.slow
@pytest.mark.parametrize("operation", ["overview", "verify"])
def test_memory_does_not_grow_with_the_attachments(vault, tmp_path, monkeypatch, operation):
    monkeypatch.setattr("projector.corrections.proposal.MAX_PROPOSED_CHANGES", 1)
    (folder := tmp_path / "photos").mkdir()
    for number in range(12):
        (folder / f"{number}.jpg").write_bytes(random.Random(number).randbytes(SIZE))
    getattr(vault, operation)()  # Loads its code.
    assert vault.import_folder(folder, attachments=True, apply=True).attached == 12
    with allocated() as memory:
        getattr(vault, operation)()
    assert memory.peak < 10 * SIZE
