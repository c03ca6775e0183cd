"""A journal that is deleted or replaced while a process has it open."""

from contextlib import closing, suppress

import pytest

from journal.events import Unsent
from journal.store import Journal


def append(journal, request_id):
    with journal.deciding() as transaction:
        transaction.append(request_id, Unsent(detail=""))


@pytest.mark.parametrize("replaced", [False, True])
def test_events_go_to_the_file_that_is_there_now(tmp_path, replaced):
    path = tmp_path / "j.db"
    with closing(Journal(path)) as journal, closing(Journal(path)) as other:
        append(journal, "old")
        # Windows does not let an open file go, and so needs no such care.
        with suppress(PermissionError):
            for suffix in ("", "-wal", "-shm"):
                path.with_name(f"j.db{suffix}").rename(tmp_path / f"gone.db{suffix}")
        if replaced:
            append(other, "theirs")
        append(journal, "new")
        assert len(other.entries("new")) == 1
