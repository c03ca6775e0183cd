"""Search answers all of what was asked, and nothing else, or it refuses."""

import pytest

from journal.errors import VaultError
from mcp_server import open_vault
from tests.support.person import Person, bare_repository
from tests.support.requests import change, request

CHAIN = "the cat, the dog, the cow, the hen, the pig, the ram, the ox and the barn were"
ABSENT = " ".join("".join(chr(0xB200 + 5 * n + k) for k in range(5)) for n in range(150))
LONG_TAG, DEEP_TAG = "t" * 150, "/".join("d" * 25)
NOTES = {
    "dry.md": f"{CHAIN} dry\n",
    "both.md": f"{CHAIN} damp\n\n{CHAIN} damp\n\n{CHAIN} flooded\n",
    "ko.md": "마지막 낱말\n",
    "joined.md": "대학교\n",
    "apart.md": "대학, 학교\n",
    "dated.md": "On 2026-05-05, stamp 202603071230.\n",
    "tagged.md": f"#alpha and then #beta #{LONG_TAG} #{DEEP_TAG}\n",
    "title.md": f"# {'w' * 95} carpet\n",
    "emoji.md": "done🥳\n",
    "runway.md": "runway internet deployment policyholder\n",
    "task.md": f"- [ ] {'filler ' * 400} omega\n",
    "numbers.md": "---\nid: 9007199254740993\n---\n",
    "log.md": "common\n" * 2500 + "usual\n" * 2500 + "common usual\n",
    "b/gone.md": "",
    "to-b.md": "[[b/gone]]\n",
    "to-a.md": "[[a/gone#Part]] [[lost]]\n",
    "split.md": "quagga\n",
    **{f"part{n}.md": "---\nsupersedes: split\n---\n" for n in range(5)},
}


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asked")
    remote = bare_repository(folder / "remote.git")
    Person(remote, folder / "person").commit(NOTES)
    with open_vault(home=folder / "home", remote=remote) as vault:
        for client in ("codex", "claude"):
            appended = change("append", "ko.md", content="x")
            vault.write(request(vault.head(), appended), client=client)
        yield vault


def found(vault, query="", **options):
    return sorted(hit.path.removesuffix(".md") for hit in vault.search(query, **options).hits)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f'"{CHAIN} flooded"', ["both"]),
        (f'"{CHAIN} burning"', []),
        (f"{ABSENT} 마지막", ["ko"]),
        (" ".join(f"q{n}" for n in range(200)) + " dry", ["dry"]),
        ("2021-01-01 2022-02-02 2023-03-03 2024-04-04 2026-05-05", ["dated"]),
        ("202603071230 202603071545", ["dated"]),
        ('"대학교"', ["joined"]),
        ('"대학 학교"', ["apart"]),
        ('"alpha beta"', []),
        ("car", []),
        ("done", ["emoji"]),
        ("running internal", []),
        ("deploy", ["runway"]),
        ("policy", ["runway"]),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_query_finds_just_what_it_says(asked, query, expected):
    assert found(asked, query) == found(asked, "unheard", also=[query]) == expected


def test_wordings_that_differ_only_in_their_quotes_both_count(asked):
    assert found(asked, "flooded dry", also=['"flooded" dry']) == ["both", "dry"]


@pytest.mark.parametrize(
    ("query", "also", "limit"),
    [
        ('"' + "the " * 33 + '"', [], "32 times"),
        ("fox", ["-".join("a" * 33)], "32 times"),
        (ABSENT, [ABSENT[n:] for n in range(1, 6)], "1,200 words"),
        ("\ufdfa " * 500, [], "1,200 words"),
    ],
    ids=["phrase", "compound", "wordings", "ligatures"],
)
def test_a_query_that_costs_too_much_is_refused_with_its_limit(asked, query, also, limit):
    with pytest.raises(VaultError, match=limit) as caught:
        asked.search(query, also=also)
    assert caught.value.code == "too_large"


def test_symbols_are_never_passed_over_in_silence(asked):
    assert found(asked, "🚀", filter="tag:alpha") == []
    assert found(asked, "*", filter="tag:alpha") == ["tagged"]
    for reply in (asked.search('"🚀" dry'), asked.search("🚀", also=["dry"])):
        assert '"🚀"' in reply.note


def test_excerpts_and_their_count_cover_the_whole_phrase_and_note(asked):
    assert [e.line for e in asked.search(f'"{CHAIN} flooded"').hits[0].excerpts] == [5]
    assert 5001 in [e.line for e in asked.search("common usual").hits[0].excerpts]
    [hit] = asked.search("common", filter="path:log.md").hits
    assert (len(hit.excerpts), hit.more) == (50, 2451)


def test_every_replacement_is_shown_or_counted(asked):
    *parts, old = asked.search("quagga").hits
    assert (len(parts), old.superseded_by.endswith("part2.md and 2 more")) == (5, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"tag:{LONG_TAG}", ["tagged"]),
        (f"tag:{LONG_TAG[:100]}", []),
        (f"tag:{DEEP_TAG[:-2]}", ["tagged"]),
        ('task:"filler  omega"', ["task"]),
        ("[id:>9007199254740992]", ["numbers"]),
        ("links-to:a/gone.md", ["to-a"]),
        ("links-to:[[lost#Part|shown]]", ["to-a"]),
        ("links-to:[[ b/gone ]]", ["to-b"]),
        ("links-to:![[b/gone]]", ["to-b"]),
        ("by:codex by:claude", ["ko"]),
        ("by:(codex OR nobody) changed:1d", ["ko"]),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_filter_keeps_just_what_it_says(asked, text, expected):
    assert found(asked, filter=text) == expected


def test_alternatives_of_who_and_when_describe_one_commit(vault, person):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tests.support.person._INHERITED", {"GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"})
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            patch.setenv(name, "2001-02-03T04:05:06")
        person.commit({"n.md": "old"})
    vault.write(request(vault.head(), change("append", "n.md", content="x")), client="codex")
    assert found(vault, filter="by:(codex OR claude) changed:2001-02") == []
    assert found(vault, filter="by:codex changed:(2001-02 OR 2001-03)") == []
    assert found(vault, filter="by:(person OR claude) changed:2001-02-03T04:05") == ["n"]


@pytest.mark.parametrize(
    "text",
    [
        *(f"links-to:{value}" for value in ["[[]]", "[[ ]]", "[[|a]]", "|", '"[["', "[[#a]]"]),
        "ta\u017fk:a",
        "[due:<2026-04-01T09:00]",
    ],
    ids=ascii,
)
def test_a_filter_that_cannot_be_answered_is_bad(asked, text):
    with pytest.raises(VaultError) as caught:
        asked.search(filter=text)
    assert caught.value.code == "bad_filter"
