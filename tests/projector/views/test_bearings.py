import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from tests.support.requests import change, create, replace, request, save

OLD = "---\nstatus: done\ndate: 2026-01-05\n---\n# Old\n## Why\nSee [[a]].\n## More\n[[b]]\n"
NEW = '---\nsupersedes: "[[old]]"\ntags: [결정]\n---\nNew\n'


@pytest.fixture
def vault(vaults, remote):
    vault = vaults(remote=remote, allow_restructure=True)
    notes = {"d/old.md": OLD, "d/new.md": NEW, "a.md": "[[c]]", "b.md": "b", "c.md": "c"}
    save(vault, *(create(*note) for note in notes.items()))
    return vault


def unusable(*_):
    raise VaultError("cache_unavailable", "Cannot use the index.")


@pytest.mark.parametrize("indexed", [True, False])
def test_read_and_list_say_what_holds_now(vault, indexed, monkeypatch):
    if indexed:
        vault.search("x")
    else:
        monkeypatch.setattr("projector.index.index.Index.at", unusable)
    for text in (vault.read(["old#Why"]).text, vault.list("d").text):
        assert text.count("superseded by d/new.md") == 1
    [note] = vault.read(["old"]).notes
    assert (note.status, note.date, bool(note.changed and note.by)) == ("done", "2026-01-05", True)


def test_a_missing_note_is_followed_through_moves_and_to_its_deletion(vault):
    save(vault, change("move", "b.md", to="x/둘.md"))
    last = save(vault, change("move", "x/둘.md", to="y.md")).commit
    for name in ("b.md", "[[b#Part]]", "둘"):
        assert vault.read([name]).notes[0].moved_to == "y.md"
    save(vault, change("delete", "y.md"))
    reading = vault.read(["b.md"])
    assert (reading.result, reading.notes[0].last_commit) == ("not_found", last)
    assert f'Read "y.md" with commit {last}' in reading.text


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=ascii)
def test_an_outline_gives_lines_that_can_be_read(vault, ending):
    text = "\ufeff# 가\nx\n## L1\ny\n# C\nz".replace("\n", ending)
    save(vault, create("n.md", text))
    [note] = vault.read(["n.md"], outline=True).notes
    assert [(row.title, row.line, row.last_line) for row in note.outline] == [
        ("가", 1, 4),
        ("L1", 3, 4),
        ("C", 5, 6),
    ]
    for row in note.outline:
        [part] = vault.read([f"n.md#L{row.line}-L{row.last_line}"]).notes
        assert len(part.content.encode()) == row.size
    parts = vault.read(["n.md#L1", "n#L6-L99", "n#L7"]).notes
    assert [part.content or part.code for part in parts] == [
        f"## L1{ending}y{ending}",
        "z",
        "line_not_found",
    ]


def test_a_long_outline_and_a_cut_batch_say_what_follows(vault):
    save(vault, create("n.md", "".join(f"# Heading {n}\n" for n in range(2000))))
    titles, cursor = [], None
    while not titles or cursor:
        page = vault.read(["n.md"], outline=True, cursor=cursor)
        assert len(page.text.encode()) < 32_000
        titles, cursor = titles + [row.title for row in page.notes[0].outline], page.cursor
    assert titles == [f"Heading {n}" for n in range(2000)]
    assert vault.read(["n.md", "a.md", "b"]).following == ("a.md", "b")


def test_follow_goes_nearest_first_and_names_what_did_not_fit(vault):
    def followed(path, steps):
        return [note.path for note in vault.read([path], follow=steps).notes[1:]]

    assert followed("old", None) == []
    assert followed("old#Why", 1) == ["d/new.md", "a.md"]
    assert followed("old", 2) == ["d/new.md", "a.md", "b.md", "c.md"]
    save(vault, replace("a.md", "[[c]]\n" + "long\n" * 9000))
    reading = vault.read(["old"], follow=2)
    assert (reading.result, reading.left_out, len(reading.notes)) == ("partial", ("a.md",), 4)
    with pytest.raises(VaultError, match="follow"):
        followed("old", 4)


def test_a_glance_shows_the_essentials_and_stays_small(vault, person):
    save(vault, replace("README.md", "Rules\n"))
    glance = vault.list(depth=1)
    assert (glance.total, glance.rules, glance.latest[0].path) == (6, ("README.md",), "README.md")
    for row in ("d/ (2 notes)", "tags: 결정 (1)", "status (1)"):
        assert row in glance.text
    long = "긴이름" * 20
    body = "---\n{0}{1}: 1\n---\n#{0}{1}\n"
    paths = [p for n in range(60) for p in (f"{long}{n}/{long} 규칙.md", f"{long}{n}.md")]
    for start in (0, 60):
        save(vault, *(create(p, body.format(long, n)) for n, p in enumerate(paths[start:][:60])))
    glance = vault.list(depth=1)
    assert len(glance.text.encode()) < 4000
    assert len(glance.folders) + glance.more_folders == 61


def test_history_is_narrowed_and_commits_have_more_names(vault):
    before = vault.head()
    with freeze_time("2040-03-05 12:00"):
        sent = request(before, replace("b.md", "x\ny\n")) | {"request_id": "w-1"}
        commit = vault.write(sent, client="Codex CLI").commit
        for narrowed in ({"since": "7d"}, {"since": "2040-03"}, {"by": "codex"}, {"since": before}):
            [row] = vault.history(**narrowed).commits
            assert (row.commit, row.added, row.removed) == (commit, 2, 1)
        assert vault.history(by="nobody").result == "no_hits"
        assert vault.diff("HEAD", since="2040-03-01").since == before
    names = {"HEAD": commit, "w-1": commit, "w-1^": before, f"{commit[:8]}~1": before}
    assert {name: vault.list(commit=name).commit for name in names} == names
    with pytest.raises(VaultError, match="7d"):
        vault.history(since="last week")
