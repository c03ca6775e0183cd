"""Questions about structure, and superseded notes."""

from datetime import UTC, datetime, timedelta
from unicodedata import normalize

import pytest

from journal.errors import VaultError
from mcp_server import open_vault
from projector.language.periods import period
from tests.support.person import Person, bare_repository
from tests.support.requests import change, create, request

NOTES = {
    "plans/a.md": "---\nstatus: Active\ndue: 2026-03-01\npriority: 10\ntags: [work/db]\n---\n"
    "- [ ] call Kim\n- [x] buy milk\n```\n- [ ] not a task\n```\n",
    "plans/b c.md": "\ufeff---\r\nStatus: [on hold, 보류]\r\ndue: 2026-04-01T09:00\r\n"
    "priority: 2\r\n"
    'owner: "[[Kim]]"\r\n---\r\n> 1. [ ] 전화\r\n\r\n[[a]] #work\r\n',
    "code.md": "---\nstatus:\nnote: 100%_'x\n---\n    - [ ] indented code\n",
}
A, B, CODE = NOTES


@pytest.fixture(scope="module")
def structured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filter")
    remote = bare_repository(folder / "remote.git")
    Person(remote, folder / "person").commit({p: normalize("NFD", t) for p, t in NOTES.items()})
    with open_vault(home=folder / "home", remote=remote) as vault:
        vault.write(request(vault.head(), change("append", CODE, content="x")), client="Codex 1")
        vault.write(request(vault.head(), change("append", A, content="x")), client="claude")
        yield vault


def paths(hits):
    return [hit.path for hit in hits.hits]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tag:work", [A, B]),
        ("tag:#WORK/db", [A]),
        ('path:"s/B C"', [B]),
        ("file:plans", []),
        ("file:(code OR a.md)", [CODE, A]),
        ("[status]", [CODE, A, B]),
        ("[status:active]", [A]),
        ("[status:act]", []),
        ("[status:on hold]", [B]),
        ('[status:"보류" OR active]', [A, B]),
        ("[owner:[[Kim]]] [owner:kim]", [B]),
        ("[note:100%_'x]", [CODE]),
        ("[due:<2026-04-01]", [A]),
        ("[due:<=2026-04-01]", [A, B]),
        ("[priority:>2]", [A]),
        ("[priority:>=-1]", [A, B]),
        ('task-todo:""', [A, B]),
        ("task-todo:milk", []),
        ("task-done:MILK", [A]),
        ("by:codex", [CODE]),
        ("by:person changed:1h -file:readme", [CODE, A, B]),
        ("changed:<2001-01-01", []),
        ("links-to:plans/a.md", [B]),
        ("[status] -(tag:work/db OR by:codex)", [B]),
        ("by:codex OR tag:work [priority:2]", [CODE, B]),
    ],
)
def test_a_filter_keeps(structured, text, expected):
    found = structured.search(filter=text)
    assert (paths(found), found.total) == (expected, len(expected))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("status", 1),
        ("tag:", 5),
        ("[due:<soon]", 7),
        ("(tag:a", 7),
        ("tag:a)", 6),
        ('path:"a', 6),
        ("tag:a OR", 9),
        ("changed:2026-13-01", 9),
        ("[a", 3),
        ("(" * 500, 21),
        ("[]", 2),
    ],
)
def test_a_bad_filter_names_the_place(structured, text, place):
    with pytest.raises(VaultError, match=f"At character {place} .*Example") as caught:
        structured.search(filter=text)
    assert caught.value.code == "bad_filter"


def test_unknown_names_get_near_ones_and_tasks_are_the_excerpts(structured):
    note = structured.search(filter="tag:wrok OR [staus] OR [status:open]").note
    assert "'work'" in note and "'status'" in note and "'active'" in note
    found = structured.search(filter='task-todo:""').hits
    assert [(e.line, e.text) for hit in found for e in hit.excerpts] == [
        (7, "[ ] call Kim"),
        (7, "[ ] 전화"),
    ]


def test_hits_say_who_changed_them_and_pages_follow_the_order(structured):
    first = structured.search(filter="[status]", sort="changed", limit=2)
    rest = structured.search(filter="[status]", sort="changed", limit=2, cursor=first.cursor)
    assert [(hit.path, hit.by) for hit in first.hits + rest.hits] == [
        (A, "claude"),
        (CODE, "Codex 1"),
        (B, "A Person"),
    ]
    assert (first.total, rest.result) == (3, "complete")
    assert "status Active; changed 20" in first.text


def test_a_period_follows_the_machines_days():
    now, day = datetime(2026, 3, 16, 12, tzinfo=UTC), datetime(2026, 3, 1).timestamp()
    assert period("2026-03-01", now) == (day, day + 86_400)
    assert period("2026-02", now, ">")[0] == period("2026-03-01", now, "<")[1] == day
    assert period("7d", now)[0] == (now - timedelta(days=7)).timestamp()


def front(text, body="Other words."):
    return f"---\n{text}\n---\n{body}\n"


@pytest.mark.parametrize(
    ("old", "middle", "new"),
    [
        ('superseded_by: "[[middle]]"', "superseded-by: [[d/new|x]]", "a: b"),
        ("a: b", "supersedes: old.md", 'supersedes:\n  - "[[gone]]"\n  - "[m](../middle.md)"'),
        (
            "aliases: [Former]",
            'supersedes: ["[[former]]"]\nsuperseded_by: new',
            "superseded_by: old",
        ),
    ],
)
def test_the_end_of_the_chain_comes_directly_above_a_superseded_hit(
    vault, person, old, middle, new
):
    notes = {"old.md": front(old, "auth auth"), "middle.md": front(middle), "d/new.md": front(new)}
    person.commit(notes | {"other.md": "Something about auth, among many other things."})
    found = vault.search("auth")
    assert (paths(found), found.total) == (["d/new.md", "old.md", "other.md"], 2)
    assert "old.md | old | superseded by d/new.md" in found.text


def test_a_search_within_one_note_shows_all_its_matches(vault):
    vault.write(
        request(vault.head(), create("log.md", "".join(f"deploy {n}\n\n" for n in range(60))))
    )
    [hit] = vault.search("deploy", filter="path:log.md").hits
    assert (len(hit.excerpts), hit.more) == (50, 10)


def test_a_path_may_start_at_the_root(structured):
    for text in ("path:/plans/a", "path:./plans/a.md", r"path:.\plans\a.md", "path: plans/a"):
        assert paths(structured.search(filter=text)) == [A]


@pytest.mark.parametrize("rest", ["path:plans", " -tag:x", "[status]", "OR tag:x"])
def test_the_next_term_is_not_taken_for_a_missing_value(structured, rest):
    with pytest.raises(VaultError, match="a value is missing"):
        structured.search(filter=f"file: {rest}")


def test_a_mistyped_korean_tag_gets_its_near_name(vault, person):
    person.commit({"n.md": "#결정"})
    assert "Near names: '결정'" in vault.search(filter="tag:결젱").note


def test_a_note_named_by_its_path_shows_its_matches_within_one_reply(vault, person):
    long = "".join(f"# {'제목' * 50}\nneedle {'가나다' * 90}\n" for _ in range(60))
    person.commit({"log.md": "needle\n" * 9, "old/log.md": "needle\n" * 9, "long.md": long})
    hits = vault.search("needle", filter="path:log.md").hits
    assert {hit.path: len(hit.excerpts) for hit in hits} == {"log.md": 9, "old/log.md": 3}
    reply = vault.search("needle", filter="path:long.md")
    assert len(reply.text.encode()) < 32_000
    assert len(reply.hits[0].excerpts) + reply.hits[0].more == 60


def test_succession_is_read_as_people_write_it(vault, person):
    replacing = {
        "d/a (old).md": '"[x](a%20(old).md)"',
        "d/b.md": "b.md#Why",
        "d/c.md": """'[x](c.md "Title")'""",
        "2025/auth.md": '"[[auth]]"',
    }
    new = {old: f"2026/{'auth' if 'auth' in old else n}.md" for n, old in enumerate(replacing)}
    blanks = ["'-'", '"[[]]"', "N/A", "없음"]
    person.commit(
        dict.fromkeys(replacing, "old")
        | {new[old]: f"---\nsupersedes: {link}\n---\n" for old, link in replacing.items()}
        | {f"{n}.md": f"---\nsuperseded_by: {blank}\n---\n" for n, blank in enumerate(blanks)}
    )
    assert {n.path: n.superseded_by for n in vault.list().notes if n.superseded_by} == new


def test_a_note_that_was_split_has_each_replacement_above_it(vault, person):
    new = "---\nsupersedes: old\n---\n"
    person.commit({"old.md": "zebra", "x.md": new, "y.md": new})
    assert paths(vault.search("zebra")) == ["x.md", "y.md", "old.md"]


@pytest.mark.parametrize("tag", ["🚀", "👩\u200d💻/a", "हिन्दी", "ที่นี่"])
def test_a_tag_of_any_script_filters(vault, person, tag):
    person.commit({"tagged.md": f"# Title #{tag}\n", "other.md": "#ह #ท #👩\n"})
    for found in (vault.search(filter=f"tag:#{tag}"), vault.search(tag=tag)):
        assert [hit.path for hit in found.hits] == ["tagged.md"]
