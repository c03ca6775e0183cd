import unicodedata

import pytest

from projector.notes.excerpts import EXCERPT_CHARACTERS, excerpts
from projector.notes.terms import parse_query


def shown(text, query):
    return excerpts(text, parse_query(query).marks)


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
