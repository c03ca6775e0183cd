"""Notes whose lines repeat, through each command that compares them."""

import random

import pytest

from tests.support.requests import change, create, replace, save


def checklist(*ticked):
    return "".join(f"- [{'x' if n in ticked else ' '}] water\n" for n in range(1, 123))


@pytest.mark.parametrize("flags", [(), ("--mine", "list.md")])
def test_distant_ticks_are_merged_counted_blamed_and_undone(copy, vault, person, flags):
    first = save(vault, create("list.md", checklist())).commit
    copy.refresh()
    copy.put("list.md", checklist(1, 122))
    second = save(vault, replace("list.md", checklist(62))).commit
    assert copy.checkin("--apply", *flags)[0] == 0
    assert person.read("list.md").decode() == checklist(1, 62, 122)
    third = vault.head()
    commits = [line.commit for line in vault.blame("list.md").lines]
    assert commits == [third, *[first] * 60, second, *[first] * 59, third]

    stats = save(vault, replace("list.md", checklist(1, 2, 62, 121, 122))).stats
    assert stats[0].model_dump() == {"path": "list.md", "added": 2, "removed": 2}
    assert vault.undo(third, apply=True).action == "undone"
    assert person.read("list.md").decode() == checklist(2, 62, 121)


@pytest.mark.slow
def test_a_change_too_large_to_compare_is_held_and_not_counted_as_exact(copy, vault, tmp_path):
    chance = random.Random(1)
    old, new = ("".join(chance.choices(["a\n", "b\n"], k=k)) for k in (70_000, 40_000))
    save(vault, create("long.md", old))
    copy.refresh()
    copy.put("long.md", old[:50_000] + "mine\n" + old[50_000:])
    rewrite = save(vault, replace("long.md", new))
    head = save(vault, change("append", "long.md", content="later")).commit

    for flags in [(), ("--mine", "long.md")]:
        code, result = copy.checkin("--apply", *flags)
        assert (code, vault.head()) == (3, head)
        assert "--mine cannot" in result["held"][0]["why"]
    assert "too large" in vault.undo(rewrite.commit, apply=True).overlaps[0].why
    assert vault.head() == head

    assert rewrite.stats[0].model_dump()["at_most"] is True
    assert "at most" in copy.run("status", rewrite.request_id).stdout
    assert vault.history("long.md").text.count("at most") == 1
    assert rewrite.commit[:10] in vault.blame("long.md").note
    vault.review(output=tmp_path / "page.html")
    assert "at most <b" in (tmp_path / "page.html").read_text("utf-8")
