"""What is read from the mirror, for histories that `git` made."""

import json
from dataclasses import replace

import pytest

from mcp_server import open_vault
from projector.mirror.receipts import receipt_path
from projector.status.evidence import gather
from projector.status.reconcile import Evidence, FoundReceipt
from tests.support.person import Person, bare_repository
from tests.support.requests import create, save


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """One write, and branches of history that treat it differently. The mirror has seen all."""
    folder = tmp_path_factory.mktemp("evidence")
    remote = bare_repository(folder / "remote.git")
    person, path = Person(remote, folder / "person"), receipt_path("a")
    with open_vault(home=folder / "home", remote=remote) as vault:
        commits = {"base": vault.head(), "saved": save(vault, create(), request_id="a").commit}
        receipt = person.read(path)
        theirs = json.dumps(json.loads(receipt) | {"request_id": "b", "digest": "theirs"})
        histories = {
            "reverted": ("saved", {path: None, "note.md": None}),
            "aside": ("base", {"other.md": "x"}),
            "picked": ("aside", {path: receipt, "note.md": "text\n"}),
            "unreadable": ("base", {path: "{"}),
            "altered": ("base", {path: receipt, "note.md": "other", receipt_path("b"): theirs}),
        }
        for name, (parent, files) in histories.items():
            person.force_push(commits[parent])
            commits[name] = person.commit(files)
            vault.head()
        person.force_push(commits["base"])
        vault.head()
        yield vault.mirror, commits, vault.journal.state("a")


@pytest.mark.parametrize(
    ("head", "base", "position"),
    [
        ("base", "base", "at"),
        ("saved", "base", "ahead"),
        ("base", "saved", "behind"),
        ("aside", "saved", "diverged"),
        ("base", "never seen", "unknown"),
    ],
)
def test_where_the_head_stands(world, head, base, position):
    mirror, commits, state = world
    evidence = gather(mirror, commits[head], replace(state, base=commits.get(base, "f" * 40)))
    assert (evidence.head, evidence.position) == (commits[head], position)
    assert gather(mirror, commits[head], replace(state, base=None)).position == "unknown"


@pytest.mark.parametrize(
    ("deeper", "newer", "position"),
    [
        (-1, [], "diverged"),
        (0, [], "diverged"),
        (1, [], "unknown"),
        (None, [], "unknown"),
        (1, ["saved"], "unknown"),
        (1, ["saved", "aside"], "diverged"),
        (None, ["aside"], "diverged"),
    ],
)
def test_a_head_without_the_base_has_diverged_only_if_it_cannot_be_older(
    world, deeper, newer, position
):
    """`deeper` is how much longer the base's history was than the head's is."""
    mirror, commits, state = world
    head, newer = commits["aside"], [commits[name] for name in newer]
    depth = None if deeper is None else mirror.depth(head) + deeper
    state = replace(state, base="f" * 40, base_depth=depth, in_doubt=frozenset({1}))
    assert gather(mirror, head, state, newer).position == position
    assert gather(mirror, head, replace(state, in_doubt=frozenset()), newer).position == "unknown"


@pytest.mark.parametrize(
    ("head", "commit", "intact", "reverted"),
    [
        ("saved", "saved", True, False),
        ("reverted", "saved", True, True),
        ("picked", "picked", True, False),
        ("altered", "altered", False, False),
    ],
)
def test_the_receipts_that_history_holds(world, head, commit, intact, reverted):
    mirror, commits, state = world
    evidence = gather(mirror, commits[head], state)
    assert evidence.receipts == (FoundReceipt(commits[commit], state.digest, intact, reverted),)
    assert evidence.displaced is None


def test_an_unreadable_receipt_has_no_digest(world):
    mirror, commits, state = world
    found = gather(mirror, commits["unreadable"], state).receipts
    assert found == (FoundReceipt(commits["unreadable"], None, intact=False),)


@pytest.mark.parametrize("fault", ["another parent", "other files", "other blobs", "borrowed"])
def test_a_commit_that_is_not_the_one_asked_for_is_not_intact(world, fault):
    mirror, commits, state = world
    head, facts = {
        "another parent": ("picked", {}),
        "other files": ("saved", {"files": ()}),
        "other blobs": ("altered", {}),
        "borrowed": ("saved", {"contested": True, "borrowed": state.files}),
    }[fault]
    asked = replace(state, acknowledged=commits[head], **facts)
    assert [found.intact for found in gather(mirror, commits[head], asked).receipts] == [False]


def test_only_the_requests_own_intact_commit_counts_as_displaced(world):
    mirror, commits, state = world
    base = commits["base"]
    assert gather(mirror, base, state).displaced in (commits["saved"], commits["picked"])
    assert gather(mirror, base, replace(state, digest="other")).displaced is None
    assert gather(mirror, base, replace(state, request_id="b", digest="theirs")).displaced is None
    assert gather(mirror, None, state) == Evidence(displaced=gather(mirror, base, state).displaced)


def test_a_purged_request_has_no_files_to_compare(world):
    mirror, commits, state = world
    purged = replace(state, files=(), purged=True)
    assert [found.intact for found in gather(mirror, commits["saved"], purged).receipts] == [True]
