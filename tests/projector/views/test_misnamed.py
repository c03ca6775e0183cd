"""A note whose path cannot be shown is counted by every reply that leaves it out."""

import pytest

from tests.support.commands import run_json
from tests.support.person import git
from tests.support.requests import create, save

NAMES = {"latin-1": b"caf\xe9.md", "control": b"a\x07b.md", "long": b"x" * 1100 + b".md"}
COUNTED = "Left out 1 note whose path"


def commit_folder(remote, *names):
    """Makes `odd/` hold these names, which a working tree could not on every system."""
    blob = git("hash-object", "-w", "--stdin", cwd=remote, input="fox\n").encode()
    rows = b"".join(b"100644 blob %b\t%b\0" % (blob, name) for name in names)
    folder = git("mktree", "-z", cwd=remote, input=rows)
    kept = [row for row in git("ls-tree", "main", cwd=remote).split("\n") if row[-4:] != "\todd"]
    root = git("mktree", cwd=remote, input="\n".join([*kept, f"040000 tree {folder}\todd\n"]))
    commit = git("commit-tree", "-m", "By hand", "-p", "main", root, cwd=remote)
    git("update-ref", "refs/heads/main", commit, cwd=remote)
    return commit


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
@pytest.mark.sampled
def test_every_reply_counts_it(vault, remote, home, tmp_path, name):
    save(vault, create("plain/a.md", "fox\n"))
    assert vault.search("fox").note is None
    commit = commit_folder(remote, name, b"." + name, name + b".png")
    for reply in (
        vault.list(),
        vault.list("odd"),
        vault.search("fox"),
        vault.search("fox", folder="odd"),
        vault.diff(commit),
        vault.diff(commit, path="odd"),
        vault.read(["odd/cafe.md"]),
        vault.context(notes=["odd/*"]),
    ):
        assert COUNTED in reply.text
        assert reply.model_dump_json()
    for reply in (
        vault.list("plain"),
        vault.search("fox", folder="plain"),
        vault.context(notes=["plain/*"]),
    ):
        assert "Left out" not in reply.text
    _, export = run_json("export", tmp_path / "out", "--home", home, "--remote", remote)
    assert export["files"] + len(export["left_out"]) == 5

    commit_folder(remote, b"renamed.md")
    assert vault.search("fox").note is None


def test_a_new_index_counts_it_too(vault, remote):
    commit_folder(remote, *NAMES.values())
    assert "Left out 3 notes" in vault.search("fox").note
