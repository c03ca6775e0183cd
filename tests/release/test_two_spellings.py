"""The first release could journal two requests under one ID, with and without `--branch main`."""

import pytest

from tests.release.stored import as_embedded, load
from tests.support.person import git

FIRST, SECOND = (load("two-spellings")[name] for name in ("first", "second"))

pytestmark = pytest.mark.parametrize("branch", [None, "main"])


def notes(home):
    return {"first.md", "second.md"} & set(
        git("ls-tree", "--name-only", "main", cwd=home / "vault.git").split()
    )


def test_before_an_attempt_the_first_request_keeps_the_id(home, vaults, branch):
    as_embedded("two-spellings-unsent", home)
    vault = vaults(branch=branch)
    second = vault.write(SECOND)
    assert (second.status, second.code, notes(home)) == ("rejected", "id_reused", set())

    resumed = vault.resume("save-1")
    assert (resumed.status, notes(home)) == ("committed", {"first.md"})
    assert vault.write(FIRST).commit == resumed.commit == vault.head()
    assert vault.write(SECOND).code == "id_reused"


def test_resuming_at_once_never_sends_the_second_request(home, vaults, branch):
    """Until its first fetch, a launch sees only the request of its own spelling."""
    as_embedded("two-spellings-unsent", home)
    vault = vaults(branch=branch)
    assert vault.resume("save-1").code == (None if branch else "id_reused")
    assert (vault.resume("save-1").status, notes(home)) == ("committed", {"first.md"})


def test_a_commit_with_the_other_requests_note_is_not_called_committed(home, vaults, branch):
    as_embedded("two-spellings-committed", home)
    vault = vaults(branch=branch)
    head = vault.head()
    for outcome in (vault.write(SECOND), vault.status("save-1"), vault.resume("save-1")):
        assert (outcome.status, outcome.code, outcome.commit) == ("undetermined", "altered", head)
    assert vault.overview().unsettled == 1
    assert (vault.head(), notes(home)) == (head, {"first.md"})
