"""No input makes a parser raise anything but a VaultError, or work much harder than its size."""

import json
import os
import random
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from journal.errors import VaultError
from journal.paths import is_note, path_fault
from journal.request import parse_request
from projector.diff.unified import lines_of, unified_diff
from projector.index.stems import stem
from projector.language.terms import indexed, indexed_parts
from projector.markdown.document import parse
from projector.markdown.facts import facts_of
from projector.markdown.links import find_links
from projector.markdown.properties import set_properties
from projector.markdown.resolve import by_name, resolve
from projector.markdown.sections import find_section
from projector.mirror.receipts import read_landing, receipt_path
from projector.search.excerpts import Finder, Lines, Mark, excerpts
from tests.support.requests import create, request

ROUNDS = int(os.environ.get("FUZZ_EXAMPLES", 100))
EXAMPLES = settings(max_examples=ROUNDS)
PIECES = [
    *("[", "]", "[[", "]]", "(", ")", "](", "]: ", "!", "<", ">", "|", "#", "^", "\\", "`", "```"),
    *(
        "\n",
        "\r\n",
        "\r",
        " ",
        "\t",
        "    ",
        "- ",
        "1. ",
        "> ",
        "# ",
        "===",
        "---\n",
        "<!--",
        "<p>",
    ),
    *("a: ", "&a ", "*a", "'", '"', "{", "? ", "tags: ", "%", "%ED", "../", "/", ".md", "a", "가"),
    *("\u1100\u1161", "合", "\ufeff", "\x85", "\u2028", "😀", "İ", "NEAR", "*"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join)
notes = texts | st.builds("---\n{}\n---\n{}".format, texts, texts)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@EXAMPLES
@given(notes, texts)
def test_any_note_parses_and_its_links_lie_inside_it(note, heading):
    document, names = parse(note), by_name(["a.md", "가/a.md"])
    for link in find_links(document):
        assert 0 <= link.start <= link.end <= len(note)
        assert set(resolve("a.md", link.target, link.wiki, names.__getitem__)) <= {
            "a.md",
            "가/a.md",
        }
    assert "\n" not in facts_of(note).title
    with suppress(VaultError):
        assert find_section(document, heading).end <= len(note)
    with suppress(VaultError):
        assert parse(set_properties(note, {"key": "value"})).frontmatter.values("key") == ["value"]


@EXAMPLES
@given(texts | st.text(st.characters()))
def test_a_writable_path_is_a_note_that_stays_inside_the_vault(stem):
    if path_fault(path := f"{stem}.md") is None:
        assert is_note(path)
        assert os.path.normpath(path).replace(os.sep, "/") == path


def test_any_query_is_answered(vault):
    head = vault.write(request(vault.head(), create(content="".join(PIECES)))).commit

    @EXAMPLES
    @given(texts, texts)
    def check(query, folder):
        assert vault.search(query, folder=folder[:2], commit=head).commit == head

    check()


NOTE_PIECES = [
    *PIECES,
    *("- [ ] ", "- [x] ", "\n- [ ] a", "\r- [ ] a", "\n# ", "\r# ", "\n\n", "\f", "\v", "\x1c"),
    *("$$", "%%", "[^1]: ", "[a]: ", "|-|", "~~~", " ^a", "#a/", "%00", "[[n1]]", "2026-02-30"),
    *("\u2029", "\ue000", "\ufdfa", "\u0301", "\uffff", "🥳", "ß", "c++", "aB", "하하", "9" * 30),
]
KEYS = ["supersedes", "superseded_by", "aliases", "tags", "title", "date", "a", "A", '"\\0"', "''"]
VALUES = ["{}", '"{}"', "'{}'", "[{}]", "[[{}]]", '"[[{}]]"', "\n- {}", ">\n {}", '"[a]({})"']
NAMES = ["n0", "n1.md", "n2.md#a", "../n1", "/", "#", "", r"\0", r"\n", r"\ud800", "0001-01-01"]


def junk(draw, pieces, most):
    return "".join(draw.choices(pieces, k=draw.randrange(most + 1)))


def any_note(draw):
    values = (draw.choice([draw.choice(NAMES), junk(draw, NOTE_PIECES, 3)]) for _ in range(3))
    rows = [f"{draw.choice(KEYS)}: {draw.choice(VALUES).format(value)}" for value in values]
    ending = draw.choice(["\n", "\n", "\r\n", "\r"])
    head = ending.join(["---", *rows[: draw.randrange(4)], "---", ""]) * draw.randrange(2)
    note = head + junk(draw, NOTE_PIECES, 30) + " needle " + junk(draw, NOTE_PIECES, 30)
    return note.encode() if draw.random() < 0.95 else b"\xff" + draw.randbytes(20)


def all_hits(vault, query, **options):
    reply = vault.search(query, limit=50, **options)
    assert reply.text.encode() and (reply.cursor is None or reply.weaker)
    return reply.hits


def test_any_note_is_indexed_found_and_taken_out_again(vault, person):
    draw = random.Random(1)
    for _ in range(ROUNDS // 25):
        notes = {f"n{n}.md": any_note(draw) for n in range(40)}
        head = person.commit(notes)
        lines = {p: lines_of(note.decode()) for p, note in notes.items() if note[0] != 0xFF}
        hits = all_hits(vault, "needle")
        assert {hit.path for hit in hits} >= lines.keys()
        for hit in hits:
            for excerpt in hit.excerpts:
                assert ("needle" in excerpt.text) == ("needle" in lines[hit.path][excerpt.line - 1])
        for hit in all_hits(vault, "", filter='task:""', commit=head):
            for excerpt in hit.excerpts:
                assert re.search(r"\[.\]", lines[hit.path][excerpt.line - 1])
        assert all_hits(vault, "needle 가 aB 2026-03-01", sort="changed", commit=head)
        assert vault.lint(commit=head).checked == len(notes) + 1
        for note in vault.read(list(lines), outline=True, commit=head).notes:
            assert all(1 <= row.line <= row.last_line <= note.lines for row in note.outline)
    assert vault.verify().faults == ()


OPERATORS = "tag path file task task-todo task-done changed by links-to".split()  # noqa: SIM905
FILTER_PIECES = [
    *PIECES,
    *NAMES,
    *("[[]]", '""', " OR ", " AND ", "-", ":", "<", ">=", "7d", "99999w", "today", "9999-12-31"),
    *("2026-03", "T10:00", "+23:59", "9" * 18, "\0", "\ud800", "ſ", "“"),  # noqa: RUF001
]
QUERY_PIECES = [
    *NOTE_PIECES,
    *('"', ' "', '" ', " ", " ", "needle", "running", "3월 7일", "in may", "1,000", "を", "ั", "_"),
    *("\0", "\ud800", "ㅋ", "①", "\u0345", "ﾞ", "names:", " NOT ", "a-b", "v1.2"),
]


def any_filter(draw, depth=2):
    value = junk(draw, FILTER_PIECES, 3)
    forms = [value, f"[{value}]", f"[{draw.choice(KEYS)}:{value}]"]
    forms += [f"{draw.choice(OPERATORS)}:{v}" for v in (value, f'"{value}"', f"[[{value}]]")]
    if depth and draw.random() < 0.3:
        form = draw.choice(["{} {}", "{} OR {}", "-({} {})"])
        return form.format(any_filter(draw, depth - 1), any_filter(draw, depth - 1))
    return draw.choice(forms)


def test_any_filter_and_query_is_answered_or_refused_by_name(vault, person, caplog):
    draw = random.Random(2)
    person.commit({f"n{n}.md": any_note(draw) for n in range(12)})
    head, answered = vault.head(), 0
    for _ in range(3 * ROUNDS):
        query, also = (junk(draw, QUERY_PIECES, 8) * draw.randrange(2) for _ in range(2))
        wanted = any_filter(draw) * (draw.random() < 0.7)
        try:
            all_hits(vault, query, also=[also], filter=wanted, commit=head)
            answered += 1
        except VaultError as error:
            assert error.code == "bad_filter", (query, also, wanted)
    assert answered > ROUNDS
    assert "damaged" not in caplog.text


def test_a_phrase_finds_the_notes_that_have_it_and_no_others(vault, person):
    draw, words = random.Random(3), ["the", "the", "the", "the", "fox", "가나", "나다", "다가"]
    notes = {f"n{n}.md": draw.choices(words, k=60) for n in range(30)}
    person.commit({path: " ".join(note) for path, note in notes.items()})
    head = vault.head()
    for _ in range(ROUNDS // 2):
        start = draw.randrange(30)
        some = draw.choice(list(notes.values()))[start : start + draw.randrange(30)]
        phrase = " ".join([*some, draw.choice(words)])
        having = {path for path, note in notes.items() if phrase in " ".join(note)}
        assert {hit.path for hit in all_hits(vault, f'"{phrase}"', commit=head)} == having


@EXAMPLES
@given(st.binary() | st.none(), st.sampled_from(["format", "request_id", "time", "files"]), values)
def test_any_receipt_is_read_or_ignored(junk, field, value):
    fields = dict.fromkeys(["request_id", "digest", "base_commit", "reason", "client"], "a")
    fields |= {"format": 1, "time": "2026-01-01T00:00:00Z", "files": [], field: value}
    with suppress(VaultError):
        receipt = read_landing(
            "", receipt_path("a"), junk or json.dumps(fields).encode()
        ).own_receipt
        assert (
            receipt is None or read_landing("", receipt.path, receipt.encode()).receipt == receipt
        )


@EXAMPLES
@given(values, st.sampled_from(["op", "path", "properties", "other"]))
def test_any_request_is_refused_or_survives_the_journal(value, field):
    change = {"op": "properties", "path": "a.md", "properties": {"key": value}}
    for sent in (change, change | {field: value}):
        with suppress(VaultError):
            parsed = parse_request(request("a" * 40, sent))
            assert parsed.model_validate_json(parsed.model_dump_json()).digest == parsed.digest


PATHOLOGICAL = [
    *(
        "[",
        "[[",
        "[a](",
        "[a][",
        "![[a",
        "`",
        "` ``",
        "\\",
        "<",
        "#a ",
        "^",
        "*a ",
        " ",
        "가",
        "\n",
    ),
    *(
        ">",
        "> a\nb\n",
        "- ",
        "- a\n  ",
        "# a\n",
        "a\n=\n",
        "```\n",
        "[a]: b\n",
        "[a]: b '\n",
        "<a>\n",
        "$a ",
        "$$a\n",
        "[a:: [[b]]",
        "<<<<<<< a\n=======\n",
    ),
]


def digest(text):
    facts_of(text), indexed(text), indexed_parts(text)
    lines = Lines(text, [Mark(0, Finder("a", stem), 1), Mark(1, Finder("가", stem), 1)])
    excerpts(lines), lines.best()
    unified_diff("a", text, "a", text[::2])


def calls(text):
    """Time inside one regular expression is not counted here; tests.benchmarks.parsing times it."""
    count = 0

    def profile(*_):
        nonlocal count
        count += 1

    digest(text[:100])  # Lazy imports would be counted, and hide growth.
    sys.setprofile(profile)
    try:
        digest(text)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.slow
@pytest.mark.parametrize("piece", PATHOLOGICAL, ids=ascii)
def test_pathological_markdown_takes_a_linear_number_of_calls(piece):
    small, large = (calls(piece * (size // len(piece))) for size in (8_000, 32_000))
    assert large < 6 * small


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    ["k{n}: v", "k{n}: '[[a]]'", "k{n}: [", "k{n}: &a{n} [*a{before}, *a{before}]"],
    ids=["keys", "links", "nesting", "aliases"],
)
def test_pathological_frontmatter_takes_a_linear_number_of_calls(line):
    def note(count):
        lines = (line.format(n=n + 1, before=n) for n in range(count))
        return "\n".join(["---", "k0: &a0 v", *lines, f"tags: *a{count * ('&' in line)}", "---\n"])

    assert calls(note(800)) < 6 * calls(note(200))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced RLIMIT_AS")
@pytest.mark.parametrize("arguments", [["a.md", "--file"], ["--request"]])
def test_a_huge_file_is_refused_under_a_memory_cap(tmp_path, arguments):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(8 << 30)
    capped = (
        "import resource as r; r.setrlimit(r.RLIMIT_AS, [1 << 29] * 2); import mcp_server.__main__"
    )
    command = [sys.executable, "-c", capped, "write", *arguments, tmp_path / "huge", "--json"]
    refused = subprocess.run(command, capture_output=True)
    assert (refused.returncode, json.loads(refused.stdout)["code"]) == (1, "too_large")
