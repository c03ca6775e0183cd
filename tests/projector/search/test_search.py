import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from journal.errors import VaultError
from journal.request import MAX_NOTE_BYTES
from mcp_server import open_vault
from tests.support.person import Person, bare_repository


def nfd(text):
    return unicodedata.normalize("NFD", text)


NOTES = {
    "korean.md": "# 기록\n\n## 병합\n\n어제 충돌을 해결했다. 책이 많다.\n",
    "chinese.md": "中文合約轉換\n",
    "decided.md": "See DEC-0054.\n",
    "other decision.md": "See DEC-0055, 0054.\n",
    "syntax.md": 'Do NOT type a"b.\n',
    "fox.md": "The red fox jumped.\n",
    "reversed.md": "A fox, red with rust.\n",
    "english.md": "The children studied policies and wrote, running.\n",
    "world.md": "İstanbul café हिन्दी\n",
    "letters.md": "ह द\n",
    nfd("자료/한글.md"): nfd("데이터베이스를 골랐다 #회의\n"),
    "Categories/Movies.md": "## Favorites\n\n" + "Something else. " * 200,
    "Movie Template.md": "movie\n",
    "headed.md": "# Movies\n",
    "body.md": "movies " * 30,
    "aliased.md": "---\naliases: [Big Screen, Cinema]\n---\n" + "Something else. " * 200,
    "talk.md": "# Cinema\n\ncinema cinema\n",
    "titled.md": "---\ntitle: Zebra\n---\n",
    "work/a.md": "---\ntags: [Project/Alpha]\n---\nbudget\n",
    "work/deep/b.md": "budget #project\n",
    "workshop/c.md": "budget #projects\n",
    "two  spaces/d.md": "budget\n",
    "odd.md": '---\ntitle: "\\ud800"\nup: "[[\\ud800]]"\n---\n[a](%ED%A0%80.md) [b](%00.md)\n',
    ".obsidian/hidden.md": "secret\n",
    "plain.txt": "secret\n",
    "latin.md": b"secret caf\xe9\n",
    "huge.md": "secret " + "x" * MAX_NOTE_BYTES,
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    remote = bare_repository(folder / "remote.git")
    Person(remote, folder / "person").commit(NOTES)
    with pytest.MonkeyPatch.context() as patch:
        # This runs before the fixture that hides the developer's settings.
        patch.setattr("os.environ", {})
        vault = open_vault(home=folder / "home", remote=remote)
    with vault:
        yield vault


def paths(vault, query, **options):
    return [hit.path for hit in vault.search(query, **options).hits]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        *((query, "korean.md") for query in ["충돌", "충돌은", nfd("충돌은"), "책을", "책"]),
        *((query, "chinese.md") for query in ["合約", "換", '"合約轉換"']),
        ("DEC-0054", "decided.md"),
        ("NOT", "syntax.md"),
        *((query, "english.md") for query in ["child", "study", "policy", "write", "runs"]),
        *((query, "world.md") for query in ["İstanbul", "istanbul", "CAFÉ", "हिन्दी"]),
        *((query, nfd("자료/한글.md")) for query in ["데이터베이스", nfd("데이터베이스")]),
        ('"red fox"', "fox.md"),
        ('"red fox" rust', "fox.md"),
        ('"충돌을 해결"', "korean.md"),
    ],
)
def test_a_word_is_found_in_any_of_its_forms_and_shown(library, query, path):
    [hit] = library.search(query).hits
    assert hit.path == path
    assert hit.excerpts


def test_a_stray_quote_is_punctuation(library):
    assert "syntax.md" in paths(library, 'a"b')


def test_words_are_optional(library):
    assert paths(library, "red jumped unheard") == ["fox.md", "reversed.md"]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("zebra", "titled.md"),
        ("big screen", "aliased.md"),
        ("categories", "Categories/Movies.md"),
        ("alpha", "work/a.md"),
        ("한글", nfd("자료/한글.md")),
    ],
)
def test_titles_aliases_paths_and_tags_are_searched(library, query, path):
    assert paths(library, query) == [path]


def test_a_whole_name_beats_part_of_one_then_a_heading_then_the_body(library):
    expected = ["Categories/Movies.md", "Movie Template.md", "headed.md", "body.md"]
    assert paths(library, "movies") == expected


def test_an_alias_beats_a_heading(library):
    assert paths(library, "cinema") == ["aliased.md", "talk.md"]


def test_an_excerpt_gives_its_line_and_heading(library):
    rows = [excerpt.row for hit in library.search("충돌").hits for excerpt in hit.excerpts]
    assert rows == ["  line 5, under 병합: 어제 충돌을 해결했다. 책이 많다."]


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("budget", {"folder": "work/"}, ["work/a.md", "work/deep/b.md"]),
        ("budget", {"folder": "two  spaces"}, ["two  spaces/d.md"]),
        ("budget", {"tag": "#Project"}, ["work/a.md", "work/deep/b.md"]),
        ("budget", {"tag": "project/alpha"}, ["work/a.md"]),
        ("budget", {"tag": "project", "folder": "work/deep"}, ["work/deep/b.md"]),
        ("", {"tag": "project"}, ["work/a.md", "work/deep/b.md"]),
        ("데이터", {"tag": "회의", "folder": "자료"}, [nfd("자료/한글.md")]),
    ],
)
def test_folder_and_tag_narrow_the_hits(library, query, options, expected):
    assert sorted(paths(library, query, **options)) == expected


@pytest.mark.parametrize(
    ("query", "options", "result"),
    [
        ("budget", {"limit": 4}, "complete"),
        ("budget", {"limit": 3}, "cut"),
        ("unheard", {}, "no_hits"),
        ("?!", {}, "no_hits"),
        ("fox", {"folder": "work"}, "no_hits"),
        ("fox", {"folder": "wrok"}, "not_found"),
    ],
)
def test_the_reply_says_whether_that_was_all(library, query, options, result):
    assert library.search(query, **options).result == result


@pytest.mark.parametrize("limit", [0, 51])
def test_a_limit_out_of_range_is_refused(library, limit):
    with pytest.raises(VaultError, match="limit"):
        library.search("fox", limit=limit)


def test_unreadable_notes_are_reported_and_other_files_never_appear(library):
    reply = library.search("secret")
    assert reply.result == "no_hits"
    assert "2 notes" in reply.text
    for name in ("latin", "huge"):
        [hit] = library.search(name).hits
        assert hit.text.endswith("Not UTF-8, or over 1 MiB.")


SYNTAX = st.sampled_from([*"\"'*^:(){}+-, \0\ud800\u0301책合a", " NOT ", " OR ", "NEAR(", "names:"])
ANY_TEXT = st.lists(SYNTAX | st.characters(), max_size=20).map("".join)


@given(ANY_TEXT, st.none() | ANY_TEXT, st.none() | ANY_TEXT)
@example(" ".join(chr(0xAC00 + n) for n in range(500)), None, None)
@example('"a" ' * 250, None, None)
@example("".join(chr(0x4E00 + n) for n in range(1000)), None, None)
def test_no_query_text_raises(library, query, folder, tag):
    assert library.search(query, folder=folder, tag=tag).text.encode()


STEMMED_ALIKE = [
    ("connectivity", "connected"),
    ("generalization", "general"),
    ("happiness", "happy"),
    ("possibility", "possible"),
    ("electrical", "electricity"),
    ("use", "usefulness"),
    ("hopefulness", "hoping"),
    ('"adjustable dependence"', "adjustment dependent"),
]


def test_a_note_that_is_found_by_a_stem_shows_that_line(vault, person):
    lines = "".join(f"It is {written} here.\n" for _, written in STEMMED_ALIKE)
    person.commit({"n.md": f"A user of hops.\n{lines}"})
    shown = {q: [e.text for e in vault.search(q).hits[0].excerpts] for q, _ in STEMMED_ALIKE}
    assert shown == {query: [f"It is {written} here."] for query, written in STEMMED_ALIKE}


def test_the_line_with_the_typed_form_is_shown(vault, person):
    lines = ["We connected the printer.", "Bob connected it.", "The connectivity test has failed."]
    person.commit({"a.md": "\n\n".join(lines)})
    assert lines[2] in vault.search("connectivity").text
