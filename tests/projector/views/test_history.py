from datetime import UTC, datetime

from projector.git.objects import make_commit
from projector.remotes.remote import Cargo
from tests.support.replies import frames, pages
from tests.support.requests import change, create, save

TEXT = "".join(f"line {n}\n" for n in range(10))


def test_a_note_is_followed_through_moves_and_peoples_edits(vaults, remote, person):
    vault = vaults(remote=remote, allow_restructure=True)
    save(vault, create("a.md", TEXT), request_id="made")
    save(vault, create("other.md"))
    save(vault, change("move", "a.md", to="b.md"), request_id="moved")
    person.commit({"b.md": None, "c.md": TEXT + "more\n"}, "Rename\n\nRequest-Id: forged")
    person.commit({"a.md": "unrelated"})
    rows = vault.history("c.md").commits
    assert [(row.request_id, row.client, row.summary) for row in rows] == [
        (None, None, "moved b.md -> c.md"),
        ("moved", "library", "moved a.md -> b.md"),
        ("made", "library", "added a.md"),
    ]


def test_a_deleted_note_has_a_history_and_a_revert_is_no_request(vault, person):
    undone = person.revert(save(vault, create("f/a.md"), request_id="a").commit)
    assert [row.summary for row in vault.history("f/a.md").commits] == [
        "deleted f/a.md",
        "added f/a.md",
    ]
    person.revert(undone)
    assert [row.request_id for row in vault.history("f").commits] == [None, None, "a"]


def test_a_thousand_commits_come_as_short_paged_rows(vault):
    first = head = vault.head()
    tree, commits = vault.mirror.store.commit(head).tree, []
    for n in range(999):
        commits.append(make_commit(tree, head, f"Commit {n} " + "x" * 500, datetime.now(UTC)))
        head = commits[-1].id
    vault.mirror.remote.push("main", first, head, Cargo.of(commits), 10)
    texts = pages(lambda cursor: vault.history(cursor=cursor).text)
    rows = [row for text in texts for row in frames(text)[0].split("\n")]
    assert [row[:40] for row in rows] == [*(commit.id for commit in commits[::-1]), first]
    assert (len(texts), max(map(len, rows)) < 250) == (20, True)


def test_a_diff_is_one_that_git_applies(vault, person, tmp_path):
    base = person.commit({"a.md": TEXT * 3, "gone.md": "x\n", "한글.md": "끝"})
    files = {
        "a.md": "top\n" + TEXT * 2 + "end",
        "gone.md": None,
        "한글.md": "끝\n",
        "n.md": "n\r\n",
    }
    head = person.commit(files)
    (tmp_path / "patch").write_bytes(vault.diff(head).diff.encode())
    person.git("checkout", "-q", base)
    person.git("apply", "--index", str(tmp_path / "patch"))
    assert person.git("write-tree") == person.git("rev-parse", f"{head}^{{tree}}")


def test_a_long_diff_is_paged_and_a_path_narrows_it(vault, person):
    base = person.head()
    person.commit({"a.md": "가나다\n" * 9000})
    head = person.commit({"f/b.md": "b\n"})
    texts = pages(lambda cursor: vault.diff(head, since=base, cursor=cursor).text)
    whole = "".join(frames(text)[0] for text in texts)
    assert (len(texts) > 2, whole.count("+가나다\n"), whole.endswith("+b\n")) == (True, 9000, True)
    assert vault.diff(head, since=base, path="f").changed == 1
    assert (vault.diff(head, path="a.md").result, vault.diff(head, path="z").result) == (
        "complete",
        "not_found",
    )


def test_history_has_edits_made_on_both_sides_of_a_move(vault, person):
    base = person.commit({"a.md": TEXT}, "add")
    edit = person.commit({"a.md": TEXT + "more\n"}, "edit")
    person.git("checkout", "-q", "-b", "side", base)
    person.git("mv", "a.md", "b.md")
    person.git("commit", "-m", "move")
    person.git("merge", edit, "-m", "merge")
    person.git("push", "origin", "HEAD:main")
    assert {row.reason for row in vault.history("b.md").commits} == {"add", "edit", "move", "merge"}


def test_notes_from_one_template_are_no_move(vault, person):
    person.commit({"1.md": "---\ntags: [daily]\n---\nA", "empty.md": ""})
    person.commit(
        {"1.md": None, "empty.md": None, "2.md": "---\ntags: [daily]\n---\nB", "3.md": ""}
    )
    assert "moved" not in vault.history().text + vault.history("2.md").text


def test_history_takes_the_names_that_other_reads_take(vault, person):
    inner = person.commit({"Dec/x.md": "x"})
    beside = person.commit({"Dec.md": "y"})
    for path, commit in {"dec/": inner, "x": inner, "[[X]]": inner, "dec.md": beside}.items():
        assert [row.commit for row in vault.history(path).commits] == [commit]
