import unicodedata

import pytest

from projector.index.stems import stem
from projector.search.excerpts import EXCERPT_CHARACTERS, Finder, Lines, Mark, excerpts
from projector.search.query import parse_query


def shown(text, query):
    terms = enumerate(parse_query(query).terms)
    forms = [(n, form) for n, term in terms for form in term.forms if form.text]
    return excerpts(Lines(text, [Mark(n, Finder(f.text, stem), f.weight) for n, f in forms]))


@pytest.mark.parametrize(
    ("line", "query"),
    [
        ("Two merge conflicts arose.", '"merge conflict"'),
        ("The foxes jumped.", '"fox jumps"'),
        ("She studies.", "study"),
        ("使用SQLite", '"使用sqlite"'),
        ("A café.", "cafe"),
        ("See DEC-0054.", "dec-0054"),
        (unicodedata.normalize("NFD", "충돌을 해결"), "충돌은"),
    ],
)
def test_the_line_with_the_hit_is_shown_as_written(line, query):
    assert shown(f"other\r\n{line}\r\n", query) == [(2, line)]


def test_the_middle_of_a_word_is_not_a_hit():
    assert shown("concatenate\ncat\n", "cat") == [(2, "cat")]


def test_a_rare_term_is_shown_after_thousands_of_common_ones():
    assert shown("common\n" * 3000 + "rare\n", "common rare") == [(1, "common"), (3001, "rare")]


def test_a_long_line_gives_the_sentences_around_the_hit():
    line = "Filler. " * 50 + "Before. The needle. After. " + "Filler. " * 50
    assert shown(line, "needle") == [(1, "…Before. The needle. After.…")]


@pytest.mark.parametrize("before", ["word " * 400, unicodedata.normalize("NFD", "한글 ") * 400])
def test_a_long_sentence_is_cut_around_the_hit(before):
    [(_, text)] = shown(before + "needle " + "word " * 400, "needle")
    assert "needle" in text
    assert len(text) <= EXCERPT_CHARACTERS + 1


def test_the_best_lines_are_shown_rather_than_the_first():
    text = "A fox and " + "more " * 40 + "\nfox\nfox, fox\n"
    assert shown(text, "fox") == [(2, "fox"), (3, "fox, fox")]


def test_a_heading_gives_way_to_the_line_below_it():
    assert shown("# Fox\n\n## Diet\n\nMice.\n#fox is a tag\n", "fox") == [
        (5, "Mice."),
        (6, "#fox is a tag"),
    ]
