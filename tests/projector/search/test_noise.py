"""A reply holds what is likely wanted, and says what it leaves out."""

import pytest

from tests.support.requests import create, save

FILLER = "".join(f"Other words, number {n}.\n" for n in range(30))


def paths(reply):
    return [hit.path for hit in reply.hits]


def test_a_part_of_a_word_comes_only_after_the_cursor(vault, person):
    person.commit({f"net{n}.md": "포트 번호를 연다. 포트" for n in range(4)})
    alone = vault.search("포트원")
    assert (paths(alone), alone.weaker, alone.result) == ([], 4, "no_hits")
    person.commit({"pay.md": "결제는 포트원으로 한다."})
    first = vault.search("포트원", limit=3)
    assert paths(first) == ["pay.md"] and "Weaker matches left out: 4." in first.text
    second = vault.search("포트원", limit=3, cursor=first.cursor)
    third = vault.search("포트원", limit=3, cursor=second.cursor)
    assert paths(second) + paths(third) == [f"net{n}.md" for n in range(4)] and not third.cursor


def test_a_note_of_the_owners_own_comes_before_those_of_a_bulk(vault, person):
    person.commit({f"{n}.md": f"To deploy a server, see {n}.\n" for n in range(70)})
    save(vault, create("own.md", "We deploy a server on Fridays only.\n"))
    assert paths(vault.search("deploy server"))[0] == "own.md"


def test_a_note_that_links_to_a_good_hit_comes_before_its_like(vault, person):
    person.commit(
        {"fox.md": "fox", "a.md": "fox [[owl]]", "b.md": "fox [[dog]]", "dog.md": "fox fox"}
    )
    found = paths(vault.search("fox"))
    assert found.index("b.md") < found.index("a.md")


@pytest.mark.parametrize("label", ["stale_after: 2020-01-01", "status: Deprecated"])
def test_a_lapsed_note_ranks_below_one_that_matches_about_as_well(vault, person, label):
    old = f"---\n{label}\n---\nThe price plan, and its price.\n"
    person.commit({"price.md": old, "b.md": "The price plan.\n", "c.md": f"plan\n{FILLER * 9}"})
    assert paths(vault.search("price plan"))[:2] == ["b.md", "price.md"]


def test_a_short_note_is_whole_and_a_row_has_its_header(vault, person):
    table = "| Host | Cost |\r\n|:--|--:|\r\n| Fly | 3 |\r\n| Hetzner | 14 |\r\n"
    person.commit({"short.md": "Hetzner it is.\n\nIt is cheap.\n", "long.md": FILLER + table})
    text = vault.search("Hetzner").text
    assert "whole note:\n  1: Hetzner it is.\n  3: It is cheap.\n" in text
    assert "line 34: | Hetzner | 14 | (header: | Host | Cost |)" in text


def test_the_best_hits_have_more_excerpts(vault, person):
    person.commit({f"{n}.md": "a fox\n" * 9 + FILLER for n in range(6)})
    assert [len(hit.excerpts) for hit in vault.search("fox").hits] == [5, 3, 2, 2, 1, 1]


def test_absent_words_respect_the_filter_and_may_be_new(vault, person):
    person.commit({"a/a.md": "an entry on the stack, in a database", "b/b.md": "billing 결정"})
    assert 'that the filter keeps: "billing".' in vault.search("entry billing", folder="a").note
    assert "near" not in vault.search("sentry slack 결제").note
    assert '(near: "database")' in vault.search("databse").note


def test_the_glance_has_short_rules_and_no_deep_readme(vault, person):
    deep = {f"folder {n}/README.md": "About it." for n in range(80)}
    person.commit({"규칙.md": "Write in Korean.\n" * 45, "a/b/rules.md": "x"} | deep)
    glance = vault.list(depth=1)
    assert glance.rules == ("규칙.md", "README.md") and glance.text.count("in Korean.") == 45
    assert len(glance.text.encode()) < 4000
