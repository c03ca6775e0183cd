from datetime import date, timedelta

import pytest

from projector.markdown.document import parse
from projector.markdown.links import find_links
from projector.markdown.resolve import by_name, resolve
from projector.markdown.suggest import LikelyNames, near_names
from tests.projector.markdown.texts import DECOMPOSED
from tests.support.memory import allocated

PATHS = ["a.md", "x/a.md", "x/b.md", "y/z/b.md", "y/c.md", f"{DECOMPOSED}.md", "T.md", "t.md"]


@pytest.mark.parametrize(
    ("text", "target", "anchor"),
    [
        ("[[a]]", "a", ""),
        ("![[ a #^block|text]]", "a", "^block"),
        ("| [[a\\|text]] |", "a", ""),
        ("[[#H]]", "", "H"),
        ("# About [[a]]", "a", ""),
        ("[[메모]](초안)", "메모", ""),
        ("[[1]](a.md)", "a.md", ""),
        ('[t](../a%20b.md#H%201 "a \\" title")', "../a b.md", "H 1"),
        ("[t](a.md (title))", "a.md", ""),
        ("[t](<a b.md>)", "a b.md", ""),
        ("[t](a(1).md)", "a(1).md", ""),
        ("[t][Ref]\n\n[ref]: a.md", "a.md", ""),
        ("Text[^1]\n\n[^1]: [[a]]", "a", ""),
        ("[^1]: One\nlazy\n\n    Two\n\n    Three [[a]]\n\n        [[code]]", "a", ""),
        ("[^각주]:\r\n\tOne\r\n\r\n\t[t](a.md)\r\n", "a.md", ""),
        ("> [^1]: One\n>\n>     [[a]]", "a", ""),
        ("[^1]: x\n[^2]: y\n\n    ```\n    [[code]]\n    ```\n\n    - [[a]]", "a", ""),
        ("---\nup: '😀 see [[it''s]]'\n---\n", "it's", ""),
        ("\ufeff`open\r\n\r\n[[a]] `", "a", ""),
        ("- item\n\n    [[a]]", "a", ""),
    ],
)
def test_a_link_is_found(text, target, anchor):
    assert [(link.target, link.anchor) for link in find_links(parse(text))] == [(target, anchor)]


@pytest.mark.parametrize(
    "text",
    [
        "```\n[[a]]\n```",
        "~~~\n[t](a.md)",
        "> ```\n> [[a]]\n> ```",
        "    [[a]]",
        "`[[a]]` and `` ` [t](a.md) ``",
        "\\[[a]]",
        "[t](https://example.invalid/a.md) [[1]](https://example.invalid)",
        "[^1]: Ibid.",
        "[^1]: One\n\nText\n\n    [[a]]",
    ],
)
def test_code_and_other_lookalikes_hold_no_link(text):
    assert find_links(parse(text)) == []


@pytest.mark.parametrize(
    ("source", "target", "wiki", "meant"),
    [
        ("x/n.md", "A", True, ["a.md"]),
        ("x/n.md", "a.md", False, ["x/a.md"]),
        ("x/n.md", "/a.md", False, ["a.md"]),
        ("x/n.md", "../y/c", True, ["y/c.md"]),
        ("x/n.md", "./c", True, []),
        ("x/n.md", "b", True, ["x/b.md"]),
        ("n.md", "b", True, ["x/b.md", "y/z/b.md"]),
        ("y/n.md", "b", True, ["y/z/b.md", "x/b.md"]),
        ("n.md", "z/b", True, ["y/z/b.md"]),
        ("n.md", "../a.md", False, []),
        ("n.md", "한글 메모", True, [f"{DECOMPOSED}.md"]),
        ("n.md", "t.md", False, ["t.md"]),
        ("n.md", "Nickname", True, ["y/c.md"]),
        ("n.md", "", True, ["n.md"]),
    ],
)
def test_a_link_resolves_as_in_obsidian(source, target, wiki, meant):
    aliases = {"nickname": ["y/c.md"]}
    named = by_name(PATHS).__getitem__
    assert resolve(source, target, wiki, named, lambda name: aliases.get(name, [])) == meant


def test_near_names_skip_unlike_notes():
    assert near_names("plna.md", ["work/plan.md", "recipes.md"]) == ["work/plan.md"]


def test_a_broken_link_gets_only_a_likely_name():
    paths = ["w/plan.md", "JPA.md", "Games.md", "2023-09-12.md", "결정.md", "Food Template.md"]
    likely = {"plna": "w/plan.md", "old/Plans": "w/plan.md", "결젱": "결정.md", "Food": paths[-1]}
    for wanted in (*likely, "Japan", "Me", "2023-09-13"):
        assert LikelyNames(paths).meant_by(wanted) == likely.get(wanted)


def test_one_lookup_among_many_daily_notes_takes_little_memory():
    paths = [f"daily/{date(2000, 1, 1) + timedelta(day)} log.md" for day in range(5000)]
    with allocated() as memory:
        meant = LikelyNames(paths).meant_by("2001-02-03 lgo")
    assert meant == "daily/2001-02-03 log.md"
    assert memory.peak < 500 * len(paths)
