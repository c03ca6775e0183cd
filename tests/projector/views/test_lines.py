"""Every answer numbers a note's lines as Git does: a line ends at LF and nowhere else."""

import pytest
import yaml

from projector.markdown.fences import swallowed_headings
from projector.markdown.frontmatter import find_frontmatter

BREAKS = ["\r", "\r\r", "\f", "\v", "\x1c", "\x85", "\u2028", "\u2029"]


def test_every_answer_gives_a_line_the_same_number(vault, person):
    token = "ghp_" + "aB3dE6gH9" * 4
    template = "one{0}two\n\n- [ ] milk{0}- [ ] eggs\n\n# Head\nneedle\n- [x] bread\n\n{1}\n"
    notes = {f"n{n}.md": template.format(odd, token) for n, odd in enumerate(BREAKS)}
    person.commit(notes)

    def lines(query, filter=None):
        hits = vault.search(query, filter=filter).hits
        return {hit.path: [(e.line, e.heading) for e in hit.excerpts] for hit in hits}

    assert lines("needle") == {path: [(6, "Head")] for path in notes}
    assert lines("", "task:eggs") == {path: [(3, None)] for path in notes}
    assert lines("", "task-done:bread") == {path: [(7, "Head")] for path in notes}
    secrets = [p for p in vault.lint().problems if p.code == "secret_detected"]
    assert ["on line 9." in p.message for p in secrets] == [True] * len(notes)
    for path in notes:
        [note] = vault.read([path], outline=True).notes
        assert (note.lines, [(r.line, r.last_line) for r in note.outline]) == (9, [(5, 9)])
        assert vault.read([f"{path}#L5-L6"]).notes[0].content == "# Head\nneedle\n"
        assert [row.line for row in vault.blame(path).lines if row.text == "needle"] == [6]


def test_a_lone_cr_still_parts_tasks_headings_and_blocks_within_its_line(vault, person):
    note = "# A\r- [ ] milk\r- [x] eggs\r- [ ] milk\r\rtext ^id\r# B\rneedle\nlast\n"
    person.commit({"n.md": note})
    [hit] = vault.search(filter='task:""').hits
    assert [(e.line, e.heading, e.text) for e in hit.excerpts] == [
        (1, None, text) for text in ("[ ] milk", "[x] eggs", "[ ] milk")
    ]
    [excerpt] = vault.search("needle").hits[0].excerpts
    assert (excerpt.line, "needle" in excerpt.text) == (1, True)
    parts = vault.read(["n.md#B", "n.md#^id"]).notes
    assert [part.content for part in parts] == ["# B\rneedle\nlast\n", "text ^id\r"]


def test_an_open_fence_is_found_among_lone_crs():
    assert [h.title for h in swallowed_headings("# Seen\ra\r```\rb\r# Hidden\n")] == ["Hidden"]


@pytest.mark.parametrize("odd", ["\x85", "\u2028", "\u2029"], ids=ascii)
def test_a_unicode_separator_ends_no_line_of_frontmatter(odd):
    frontmatter = find_frontmatter(f"---\ntitle: a{odd}b\ntags: x\n---\n")
    assert frontmatter.values("title", "tags") == [f"a{odd}b", "x"]


@pytest.mark.parametrize("escape", [r"\ud800", r"\UFFFFFFFF"])
def test_an_escape_for_no_character_is_invalid_without_libyaml_too(monkeypatch, escape):
    monkeypatch.setattr("projector.markdown.frontmatter._LOADER", yaml.BaseLoader)
    assert find_frontmatter(f'---\na: "{escape}"\n---\n').fault
