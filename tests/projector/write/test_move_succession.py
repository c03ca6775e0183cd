"""A move never changes which note supersedes which."""

from unicodedata import normalize

import pytest

from tests.support.requests import change, create, said, save


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, allow_restructure=True)


def move(path, to):
    return change("move", path, to=to)


def front(properties):
    return f"---\n{properties}\n---\nBody, in which old.md stays.\n"


def texts(vault, paths):
    return {note.path: note.content for note in vault.read(list(paths)).notes}


def superseded(vault):
    return {note.path: note.superseded_by for note in vault.list().notes if note.superseded_by}


OLD = "옛 글"
FORMS = [
    ("supersedes: {}.md", OLD),
    ("supersedes:   {}   # 옛 글", OLD),
    ("Supersedes: '{}'", OLD),
    ('supersedes: " {}.md#Why "', OLD),
    ("supersedes: [gone, {}, '{}.md']", OLD),
    ("title: 옛 글\nsupersedes:\n  - gone\n  - {}\nup: 옛 글", OLD),
    ("supersedes: &a !!str {}", OLD),
    ("supersedes: >- # 옛 글\n  {}\nnext: 1", OLD),
    ('{\n\t"a": "\\ud83d\\ude00", "supersedes": ["{}"]\n}', OLD),
    ("supersedes: {}", normalize("NFD", OLD)),
    ("supersedes: {}", "옛\n  글"),
    ('supersedes: "{}.md"', r"\uC61B\x20\uAE00"),
    ('supersedes: "[[{}]]"', r"\uC61B \uAE00"),
    ("supersedes: [[{}]]", OLD),
    ("supersedes: '[a]({}.md)'", OLD),
]


def test_each_form_is_rewritten_alone_and_comes_back(vault, person):
    def notes(name=None):
        plain = [front(form.replace("{}", name or written)) for form, written in FORMS]
        saved = [*plain, *("\ufeff" + text.replace("\n", "\r\n") for text in plain)]
        return {f"n{n}.md": text for n, text in enumerate(saved)}

    person.commit(notes() | {f"{OLD}.md": "old\n"})
    [replaced] = superseded(vault).values()
    assert replaced.endswith(f"and {len(notes()) - 3} more")
    outcome = save(vault, move(f"{OLD}.md", "결정.md"))
    assert (texts(vault, notes()), outcome.warnings) == (notes("결정"), ())
    assert superseded(vault) == {"결정.md": replaced}
    vault.undo(outcome.commit, apply=True)
    assert texts(vault, notes()) == notes()


@pytest.mark.parametrize(
    ("written", "to", "expected"),
    [
        ("old", "a #1", '"a #1"'),
        ("\xa0old", "a #1", '"a #1"'),
        ("old", "C#", "C#"),
        ("old", "a, b", "a, b"),
        ("[old]", "a, b", '["a, b"]'),
        ("old.md#Why", "[x] y", '"[x] y.md#Why"'),
        ("'old'", "it's", "'it''s'"),
        ("old", "none", "none.md"),
        ("old", "true", '"true"'),
        ("old", "a  b", "a  b"),
        ('"[[old]]"', "a, b", '"[[a, b]]"'),
    ],
)
@pytest.mark.sampled
def test_a_new_name_is_written_so_that_it_reads_back(vault, written, to, expected):
    save(vault, create("old.md"), create("new.md", front(f"supersedes: {written}")))
    save(vault, move("old.md", f"{to}.md"))
    assert texts(vault, ["new.md"]) == {"new.md": front(f"supersedes: {expected}")}
    assert superseded(vault) == {f"{to}.md": "new.md"}


def test_a_move_that_would_spoil_the_frontmatter_is_refused(vault):
    save(vault, create("old.md"), create("new.md", front("supersedes: [[old]]")))
    assert said(save(vault, move("old.md", "@x.md"))) == ("rejected", "unlinkable_path")


@pytest.mark.parametrize(
    ("source", "name", "path", "to", "expected"),
    [
        ("a/new.md", "db", "a/new.md", "b/new.md", "a/db"),
        ("a/new.md", "./db.md", "a/new.md", "new.md", "./a/db.md"),
        ("new.md", "a/db.md", "a", "c", "c/db.md"),
        ("a/new.md", "db", "a", "c", "db"),
        ("a/new.md", "db", "other.md", "db.md", "a/db"),
        ("new.md", "only", "other.md", "z/only.md", "a/only"),
        ("2026/only.md", '"[[only]]"', "a/only.md", "a/was.md", '"[[was]]"'),
        ("2026/only.md", '"[[only]]"', "2026/only.md", "2026/now.md", '"[[only]]"'),
        ("new.md", "Former", "other.md", "Former.md", "only"),
        ("Former.md", "Former", "Former.md", "now.md", "Former"),
    ],
)
@pytest.mark.sampled
def test_a_name_keeps_its_meaning_whatever_moves(vault, source, name, path, to, expected):
    notes = dict.fromkeys(["a/db.md", "b/db.md", "other.md"], "text\n")
    notes |= {"a/only.md": front("aliases: Former"), source: front(f"supersedes: {name}")}
    save(vault, *(create(*note) for note in notes.items()))
    [old] = before = superseded(vault)

    def place(note):
        return to + note[len(path) :] if note == path or note.startswith(f"{path}/") else note

    outcome = save(vault, move(path, to))
    assert superseded(vault) == {place(old): place(source)}
    assert texts(vault, [place(source)]) == {place(source): front(f"supersedes: {expected}")}
    vault.undo(outcome.commit, apply=True)
    assert (texts(vault, notes), superseded(vault)) == (notes, before)


def test_superseded_by_follows_too_and_comes_back_around_a_later_edit(vault):
    save(vault, create("new.md"), create("old.md", front("superseded-by: NEW")))
    outcome = save(vault, move("new.md", "now.md"))
    assert superseded(vault) == {"old.md": "now.md"}
    save(vault, change("append", "old.md", content="Later.\n"))
    vault.undo(outcome.commit, apply=True)
    assert texts(vault, ["old.md"]) == {"old.md": front("superseded-by: NEW") + "Later.\n"}


def test_a_notes_own_name_means_its_namesake_to_every_reader(vault):
    new = front('supersedes: "[[db#Why]]"')
    assert save(vault, create("2025/db.md", "# Why\n"), create("2026/db.md", new)).warnings == ()
    assert (vault.lint().problems, superseded(vault)) == ((), {"2025/db.md": "2026/db.md"})
    old, new = vault.read(["2025/db.md", "2026/db.md"]).notes
    assert (old.backlinks, [k.path for k in new.links]) == (("2026/db.md",), ["2025/db.md"])
    assert [hit.path for hit in vault.search(filter="links-to:2025/db").hits] == ["2026/db.md"]


def test_a_markdown_link_supersedes_the_note_that_it_leads_to(vault):
    new = front('supersedes: "[a](db.md)"')
    save(vault, create("db.md"), create("d/db.md"), create("d/new.md", new))
    assert superseded(vault) == {"d/db.md": "d/new.md"}


@pytest.mark.parametrize("indexed", [False, True])
def test_a_write_that_redirects_a_plain_name_is_warned_of(vault, indexed):
    save(vault, create("a/db.md"), create("new.md", front("supersedes: db")))
    if indexed:
        vault.search("db")
    [warning] = save(vault, create("b/db.md")).warnings
    assert warning.code == "links_broken"
    assert 'in "new.md", supersedes: db is ambiguous' in warning.message
    assert [(p.path, p.code) for p in vault.lint().problems] == [("new.md", "ambiguous_link")]
