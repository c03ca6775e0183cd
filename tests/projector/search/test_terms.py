import unicodedata

import pytest

from journal.errors import VaultError
from projector.language.terms import indexed
from projector.search.query import MAX_QUERY_CHARACTERS, parse_query


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("충돌을 해결", "충돌 돌을 해결"),
        (unicodedata.normalize("NFD", "충돌을"), "충돌 돌을"),
        ("中文合約", "中文 文合 合約 約"),
        ("API를 책", "api 를 책"),
        ("\uff21\uff30\uff29 Café", "api cafe"),
    ],
)
def test_text_is_normalised_and_cjk_is_indexed_in_pairs(text, terms):
    assert indexed(text).split() == terms.split()


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("what is the plan", "plan"),
        ("the", "the"),
        ("API를", "api"),
        ("Kim's", "kim"),
        ("DEC-0054", "dec-0054"),
        ("“red fox”", "red fox"),
        ('"충돌"을', "충돌"),
    ],
)
def test_a_query_keeps_only_the_words_that_tell_notes_apart(query, word):
    assert {term.word for term in parse_query(query).terms} == {word}


@pytest.mark.parametrize("query", ["", " ", '""', "*", "(-)", "\0", "\ud800", "\ue000"])
def test_a_query_without_words_is_none(query):
    assert parse_query(query) is None


def test_an_overlong_query_is_refused():
    with pytest.raises(VaultError, match="at most"):
        parse_query("a" * (MAX_QUERY_CHARACTERS + 1))
