import unicodedata

import pytest

from journal.errors import VaultError

pytestmark = pytest.mark.slow


@pytest.fixture
def find(vault, person):
    """Saves notes, if any are given, and gives the paths that a query finds."""

    def find(query, notes=None, **options):
        if notes:
            person.commit({f"{name}.md": f"{text}\n" for name, text in notes.items()})
        return [hit.path.removesuffix(".md") for hit in vault.search(query, **options).hits]

    return find


PAIRS = [
    ("decision", "decided"),
    ("concludes", "conclusions"),
    ("verified", "verification"),
    ("solving", "solution"),
    ("ate", "eat"),
    ("swam", "swimming"),
    ("postgres", "PostgreSQL"),
    ("mongo", "mongodb"),
    ("집에서", "집을"),
    (unicodedata.normalize("NFD", "물까지"), "물은"),
    ("getUserName", "user name"),
    ("HTTPServer", "http server"),
    ("maxRetryCount", "max_retry_count"),
    ("gpt4o", "GPT-4o"),
    ("utf8", "UTF-8"),
    ("v1.9.2", "1.9.2"),
    ("1,500,000", "1500000"),
    ("42,000원", "42000"),
    ("3월 7일", "2026-03-07"),
    ("11월 21일에", "November 21st"),
    ("5 June 2024", "2024년 6월 5일"),
]


def test_two_ways_to_write_a_thing_find_each_other_and_nothing_else(find, vault):
    notes = {
        chr(ord("a") + n) + side: f"Intro\n\nLook at {text} here."
        for n, pair in enumerate(PAIRS)
        for side, text in zip(("xx", "yy"), pair, strict=True)
    }
    find("intro", notes | {"noise": "집중 물건 at 500 2026-07-03 3월 17일"})
    for n, pair in enumerate(PAIRS):
        for query in pair:
            hits = vault.search(query).hits
            letter = chr(ord("a") + n)
            assert sorted(hit.path for hit in hits) == [f"{letter}xx.md", f"{letter}yy.md"], query
            assert all([e.line for e in hit.excerpts] == [3] for hit in hits), query


@pytest.mark.parametrize(
    "texts", [("C++", "C#", "F#"), ("v2.14.3", "v2.3.14", "v21.4.3"), ("C++를", "C#을")]
)
def test_things_that_only_look_alike_are_kept_apart(find, texts):
    find("use", {f"n{n}": f"We use {text}." for n, text in enumerate(texts)} | {"c": "Use C."})
    assert [find(text) for text in texts] == [[f"n{n}"] for n in range(len(texts))]


def test_the_form_that_was_typed_leads(find):
    notes = {"a": "we decided", "b": "our decision", "c": "my configuration", "d": "my config"}
    assert find("decision", notes) == ["b", "a"]
    assert find("config") == ["d", "c"]


def test_what_only_looks_like_a_particle_or_a_month_still_counts(find):
    notes = {"a": "경기 결과", "b": "경기도 결과", "c": "See DEC-0054", "d": "In December, 0054"}
    assert find("경기도", notes) == ["b", "a"]
    assert find("in DEC-0054") == ["c"]


def test_a_word_in_most_notes_still_counts(find):
    notes = {f"other{n}": "Mina said hello there" for n in range(6)}
    notes |= {"a": "Joon liked pottery", "b": "Mina truly liked pottery"}
    assert find("Mina pottery", notes)[:2] == ["b", "a"]


def test_words_in_one_line_beat_words_in_nearby_lines_which_beat_words_far_apart(find):
    notes = {
        "a": "kiln x\nx x\nx x\nx x\nx glaze",
        "b": "kiln x\n\nx x\n\nx glaze\nx x\nx x",
        "c": "kiln x glaze\nx\nx x\nx x\nx x",
    }
    assert find("kiln glaze", notes) == ["c", "b", "a"]


def test_adjacent_words_beat_the_same_words_apart(find):
    assert find("red fox", {"a": "fox big red", "b": "big red fox"}) == ["b", "a"]


def test_a_shared_ending_finds_nothing_and_a_first_syllable_breaks_a_tie(find):
    notes = {"a": "김치 샀다", "b": "김치 먹고", "c": "학교에서 놀았다"}
    assert find("식당에서 김치 먹었다", notes) == ["b", "a"]


@pytest.mark.parametrize(
    ("when", "first"),
    [
        ("on 7 March 2026", "2026-03-09"),
        ("on March 10th", "2026-03-09"),
        ("2026년 3월 2일에", "2026-03-09"),
        ("in May 2026", "sitting"),
        ("5월에", "sitting"),
        ("on 11 March 2026", "2026-01-01"),
        ("on 1 March 2026", "2026-01-01"),
        ("on 7 March 2025", "2026-01-01"),
        ("on 30 February", "2026-01-01"),
        ("on December 29", "2026-01-01"),
    ],
)
def test_notes_from_a_day_before_a_date_to_a_week_after_rise(find, when, first):
    notes = {
        "2026-01-01": "hiking hiking trip",
        "2026-03-09": "hiking trip there",
        "sitting": "---\ndate: 2026-05-08\n---\nhiking",
    }
    assert find(f"hiking {when}", notes)[0] == first


def test_a_dated_note_is_found_behind_many_better_matches_and_pages_fit_together(vault, person):
    notes = {f"n{n}.md": "hiking trip\n" + "x " * (50 + n % 7) for n in range(130)}
    person.commit(notes | {"2026-03-09.md": "hiking trip\n" + "x " * 57})

    def pages(limit):
        paths, cursor = [], None
        while cursor or not paths:
            reply = vault.search("hiking trip 3월 7일", limit=limit, cursor=cursor)
            assert reply.total == 131
            paths, cursor = paths + [hit.path for hit in reply.hits], reply.cursor
        return paths

    paths = pages(7)
    assert paths[0] == "2026-03-09.md"
    assert len(set(paths)) == len(paths) == 131
    assert paths == pages(50)


@pytest.mark.parametrize("also", [["hosting"], "hosting", '["hosting", "?"]'])
def test_the_scores_of_other_wordings_add_up(find, also):
    notes = {"a": "호스팅 메모", "b": "hosting memo x", "c": "호스팅 hosting", "d": "other"}
    found = find("호스팅", notes, also=also)
    assert (found[0], sorted(found)) == ("c", ["a", "b", "c"])


def test_an_exact_name_leads_whatever_the_other_wordings_find(find):
    notes = {"Hosting": "nothing", "a": "hosting 호스팅 서버 배포"}
    assert find("hosting", notes, also=["호스팅 서버 배포"]) == ["Hosting", "a"]


def test_six_other_wordings_are_refused(find):
    with pytest.raises(VaultError, match="at most 5"):
        find("a", also=list("bcdefg"))


@pytest.mark.parametrize(
    ("query", "remark"),
    [
        ("kuberentes cluster", 'In no note: "kuberentes" (near: "kubernetes").'),
        ("desicion", 'In no note: "desicion" (near: "decision").'),
        ("데이타베이스를 골랐다", 'In no note: "데이타베이스를" (near: "데이터베이스").'),
        ("호스팅 cluster", 'In no note: "호스팅".'),
        ("the clusters decided 데이터베이스에서 책을", None),
        ('"cluster kubernetes"', 'Without the quotes, the best notes are "a.md".'),
    ],
)
def test_the_reply_says_what_was_not_found(vault, person, query, remark):
    person.commit({"a.md": "A decision: Kubernetes cluster.\n데이터베이스를 골랐다. 호스트 책이\n"})
    reply = vault.search(query)
    assert reply.note == remark
    assert '"' not in query or reply.result == "no_hits"


def test_pages_reach_the_notes_that_have_only_a_common_word(vault, person):
    notes = {f"n{n}.md": "common\n" + "rare " * (n % 5 == 0) + "x " * (n % 9) for n in range(350)}
    person.commit(notes)
    paths, cursor = [], None
    while cursor or not paths:
        reply = vault.search("common rare", filter="-file:n10.md", limit=50, cursor=cursor)
        paths, cursor = paths + [hit.path for hit in reply.hits], reply.cursor
    assert sorted(paths) == sorted(set(notes) - {"n10.md"})
    assert all("rare" in notes[path] for path in paths[:69])
