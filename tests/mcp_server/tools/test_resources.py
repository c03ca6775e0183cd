"""Notes as MCP resources, over real stdio."""

import pytest

from mcp_server.tools.resources import page
from tests.support.client import Server
from tests.support.replies import frames

NOTES = {f"회의/{number:03} #a 100%.md": f"노트 {number}\n" for number in range(150)}


@pytest.fixture
def server(vault, person, remote, home):
    person.commit({**NOTES, "private/a.md": "hidden", "long.md": "줄\n" * 9000, "i.png": "x"})
    vault.head()
    flags = "--hide", "private", "--reply-limit", 10_000
    with Server("--home", home, "--remote", remote, *flags) as server:
        yield server


def test_notes_are_listed_in_pages_completed_and_read(server):
    listed, pages = {}, [{}]
    while len(pages) == 1 or "nextCursor" in pages[-1]:
        cursor = {"cursor": pages[-1]["nextCursor"]} if pages[-1] else {}
        pages.append(server.result(server.send("resources/list", cursor)))
        listed |= {row["name"]: row["uri"] for row in pages[-1]["resources"]}
    assert len(pages) > 2
    assert list(listed) == sorted([*NOTES, "README.md", "long.md"])

    [template] = server.result(server.send("resources/templates/list"))["resourceTemplates"]
    reference = {"type": "ref/resource", "uri": template["uriTemplate"]}
    for typed, total in {"회의/": 150, "LONG": 1, "priv": 0}.items():
        asked = {"ref": reference, "argument": {"name": "path", "value": typed}}
        found = server.result(server.send("completion/complete", asked))["completion"]
        assert (found["total"], len(found["values"])) == (total, min(total, 100))

    def read(uri):
        return server.reply(server.send("resources/read", {"uri": uri}))

    [content] = read(listed["회의/007 #a 100%.md"])["result"]["contents"]
    assert frames(content["text"]) == ["노트 7\n"]
    [content] = read(listed["long.md"])["result"]["contents"]
    assert "call vault_read with cursor=" in content["text"]
    for uri in ("note:///private/a.md", "note:///none.md", "note:///", "file:///a.md"):
        assert read(uri)["error"]["code"] == -32602


@pytest.mark.parametrize("count", [0, 17, 1_000, pytest.param(30_000, marks=pytest.mark.slow)])
def test_any_vault_is_listed_within_the_20_pages_that_claude_code_reads(count):
    paths = sorted(f"a{'회의록' * (n * 20 // count)}/{n}.md" for n in range(count))
    pages = [page(paths, None, 10_000)]
    while cursor := pages[-1].next_cursor:
        pages.append(page(paths, cursor, 10_000))
        assert len(pages) <= 20
    assert [row.name for each in pages for row in each.resources] == paths
