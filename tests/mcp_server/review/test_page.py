"""What the page holds, read without a browser."""

import random
import re
import sys
from importlib.resources import files

from mcp_server.review.strings import STRINGS
from projector.diff.alignment import aligned
from projector.diff.unified import comparison, lines_of
from projector.diff.words import word_diff
from projector.views.needs_you import _CAUSES
from tests.mcp_server.review import pages
from tests.mcp_server.review.pages import (
    commit_long_ago,
    merge,
    paste,
    prose,
    shown,
    text_of,
    write,
)
from tests.support.commands import run, run_json
from tests.support.requests import change, create, offline, replace, request
from tests.support.week import live_a_week


def append(path, content):
    return change("append", path, content=content)


def test_a_week_is_reviewed_and_narrowed(vault, file):
    stranded = live_a_week(vault)
    review = vault.review(output=file)
    assert [(row.request_id, row.unsaved) for row in review.requests] == [(stranded, True)]
    [shrunk] = [write for write in review.writes if write.removes_much]
    assert (shrunk.reason, shrunk.added, shrunk.removed) == ("Tidy the runbook", 1, 40)
    assert [item.commit for item in review.needs_you] == [None, shrunk.commit]
    for item in review.needs_you:
        assert item.cause.replace('"', "") in text_of(file)
    assert "- The database was down for 5 minutes" in text_of(file)
    clients = re.findall('<option value="([^"]+)"', file.read_text("utf-8"))
    assert clients == ["claude-code", "codex", "A Person"]
    assert "<mark>Keycloak을</mark> 쓰기로" in file.read_text("utf-8")
    [moved] = vault.review("ops", by="CLAUDE").writes
    assert [(note.kind, note.old_path) for note in moved.notes] == [("moved", "inbox/hosting.md")]
    assert len(vault.review(since="30h", by="codex").writes) == 1


def test_the_command_names_its_scope_and_opens_the_page_by_its_path(
    vault, remote, home, monkeypatch
):
    opened, flags = [], ("--remote", remote, "--home", home)
    monkeypatch.setattr("webbrowser.open", opened.append)
    write(vault, "codex", create("a.md", prose("a", 60)), create("ops/b.md"))
    bad = write(vault, "codex", replace("a.md", "x\n"), reason="Tidy")
    file = home / "새 폴더" / "r.html"
    said = run("review", "ops", "--by", "codex", "--output", file, *flags).stdout
    for text in (said, text_of(file)):
        assert "Nothing in ops by codex needs you." in text
    assert (run_json("review", *flags)[1]["commit"], opened) == (bad, [])
    said = run("review", *flags).stdout
    assert re.search(r"1 needs you:\nerased +Tidy \(codex, .*\n +It erased 100%", said)
    page = vault.mirror.folder / "review.html"
    assert opened == [page.as_uri() if sys.platform == "darwin" else str(page)]
    paste(re.search("Undo: (.*)", said)[1])
    assert "Nothing needs you." in run("review", *flags).stdout


def test_a_page_that_was_not_written_is_no_review(vault, remote, home, file):
    file.write_text("mine")
    assert run("review", "--output", file, "--remote", remote, "--home", home).exit_code == 1
    assert vault.review().last_review is None


def test_a_net_diff_has_only_the_conversations_own_work(vault, person):
    person.commit({"log.md": "start\n", "a.md": prose("a", 9), "b.md": "one\n"})
    write(
        vault, "codex", append("log.md", "mine 1\n"), create("scrap.md"), replace("b.md", "two\n")
    )
    write(vault, "claude", append("log.md", "theirs\n"), replace("b.md", "three\n"))
    write(vault, "codex", append("log.md", "mine 2\n"), change("move", "a.md", to="z.md"))
    gone = change("delete", "scrap.md")
    write(vault, "codex", gone, append("z.md", "more\n"), replace("b.md", "four\n"))
    own, other, _ = vault.review().conversations
    assert (own.by, own.machine, len(own.commits), other.net) == ("codex", "laptop", 3, None)
    assert [
        (n.old_path, n.path, shown(n, "removed"), shown(n, "added")) for n in own.net.notes
    ] == [
        (None, "b.md", ["one"], ["two"]),
        (None, "b.md", ["three"], ["four"]),
        (None, "log.md", [], ["mine 1", "mine 2"]),
        ("a.md", "z.md", [], ["more"]),
    ]


def test_a_merge_shows_what_it_did_to_the_branch_however_old_that_is(
    vault, person, file, monkeypatch
):
    person.commit({"a.md": prose("a", 60)})
    old = commit_long_ago(person, monkeypatch, {"a.md": prose("a", 1)})
    write(vault, "codex", create("b.md"))
    merged = merge(person)
    last = write(vault, "codex", create("c.md"))
    monkeypatch.setattr("projector.views.review.MAX_WRITES", 1)
    review = vault.review(output=file)
    assert review.older
    assert [(w.commit, w.merge, w.can_undo, w.in_period, w.removed) for w in review.writes] == [
        (last, False, True, True, 0),
        (merged, True, False, True, 59),
        (old, False, True, False, 59),
    ]
    assert "thing59" in text_of(file) and "1 more write of this conversation" in text_of(file)
    assert "-a 문장 59" in paste(pages.lines_of(file, "diff")[0])
    paste(*pages.lines_of(file, "undo_brought"))
    assert person.read("a.md").decode() == prose("a", 60)


def test_files_that_have_no_lines_are_named(vault, person, file):
    person.commit({"old.png": b"\0" * 9, "a.pdf": b"%", "n.md": "# 제목\nkept\n", "e.md": "a\nb\n"})
    changes = {"old.png": None, "new.png": b"\0" * 2000, "a.pdf": None, "b.pdf": b"%"}
    changes |= {".obsidian/app.json": "{}", "n.md": "# 제목\nkept\n".encode("cp949")}
    person.commit(changes | {"e.md": "a\r\nb\r\n"})
    vault.review(output=file, since="HEAD^")
    for said in (
        "old.png deleted 9 bytes",
        "new.png added 2,000 bytes",
        "a.pdf → b.pdf moved 1 byte",
        ".obsidian/app.json added",
        "n.md 14 → 12 bytes +1 \u22121 It is now not UTF-8 text",
        "Only its line endings",
    ):
        assert said in text_of(file)
    paste(*pages.lines_of(file, "undo"))
    assert "old.png" in person.files()


def test_hidden_files_are_not_on_the_page(vault, vaults, remote, person, file):
    write(vault, "codex", create("open.md"))
    write(vault, "codex", create("secret/plan.md", "launch\n"), reason="The launch")
    person.commit({"secret/launch.png": b"\0", "open.md": "new\n", "open.png": b"\0"}, "launch")
    review = vaults(remote=remote, hide="secret").review(output=file)
    assert not re.search("secret|launch", file.read_text("utf-8") + review.model_dump_json())
    assert (review.writes[0].can_undo, {c.left_out for c in review.conversations}) == (False, {0})


def test_added_text_is_whole_or_its_cut_is_marked(vault, file, monkeypatch):
    paragraph = " ".join(f"낱말{n}" for n in range(900))
    write(vault, "codex", create("a.md", paragraph + "\n"), create("b.md", "No line ending"))
    write(vault, "claude", append("b.md", paragraph))
    vault.review(output=file)
    assert (text_of(file).count(paragraph), pages.lines_of(file, "cut")) == (2, [])
    monkeypatch.setattr("projector.views.review._DIFFS_BYTES", 6_000)
    vault.review(output=file)
    assert "낱말0 낱말1" in text_of(file) and "낱말899" not in text_of(file)
    assert [paragraph in paste(line) for line in pages.lines_of(file, "cut")] == [True] * 2


def test_a_long_diff_gets_the_room_that_short_ones_leave(vault, person, monkeypatch):
    monkeypatch.setattr("projector.views.review._DIFFS_BYTES", 12_000)
    for name in "abc":
        write(vault, name, create(f"{name}.md"))
    write(vault, "long", create("long.md", prose("long", 90)))
    assert not any(each.cut for each in vault.review().writes)


def test_new_and_undone_writes_are_marked_and_an_outage_is_told(vault, person, file):
    first, second = (write(vault, "codex", create(f"{name}.md")) for name in "ab")
    vault.review()
    undo = vault.undo(first, apply=True).commit
    revert = person.revert(second)
    vault.head()
    with offline(vault):
        vault.write(request(revert, create("c.md")))
        review = vault.review(output=file)
    assert [(w.commit, w.new, w.undone, w.undone_in) for w in review.writes[:4]] == [
        (revert, True, False, None),
        (undo, True, False, None),
        (second, False, True, None),
        (first, False, True, undo),
    ]
    assert first[:12] not in "".join(
        pages.lines_of(file, "undo") + pages.lines_of(file, "undo_all")
    )
    assert "could not be reached" in text_of(file) and text_of(file).count("UTC") == 1


def test_both_languages_have_every_text():
    for key, (english, korean) in STRINGS.items():
        places = [set(re.findall(r"\{\d\}", text)) for text in (*english.split("|"), korean)]
        assert re.search("[가-힣]", korean) and all(each == places[0] for each in places), key
    assert {code: STRINGS[code][0] for code in _CAUSES} == _CAUSES
    sources = (f for f in files("mcp_server.review").iterdir() if f.name.endswith((".html", ".js")))
    call = r'\b(?:t|label|remark|command|say|english)\("(\w+)"[,)]'
    used = {key for source in sources for key in re.findall(call, source.read_text("utf-8"))}
    assert used and used <= STRINGS.keys()


def test_a_word_diff_holds_exactly_the_lines_that_changed():
    chance = random.Random(3)
    for _ in range(400):
        old = chance.choices(["\n", "a b\n", "a 나\n", "c\r\n"], k=chance.randrange(25))
        new, at = list(old), chance.randrange(25)
        new[at : at + chance.randrange(3)] = chance.choices(["\n", "a x\n", "a "], k=at % 3)
        old, new = lines_of("".join(old)), lines_of("".join(new))
        lines = list(word_diff(comparison("".join(old), "".join(new))))
        for line in lines:
            for side, number in ((old, line.old), (new, line.new)):
                assert not number or side[number - 1].rstrip("\r\n") == "".join(
                    t for t, _ in line.parts
                )
        removed = [n + 1 for i, j, _, _ in aligned(old, new).edits for n in range(i, j)]
        assert [line.old for line in lines if line.kind == "removed"] == removed
