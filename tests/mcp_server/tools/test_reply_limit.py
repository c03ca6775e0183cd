"""No reply is over `reply_limit`, and pages lose nothing."""

import json

import pytest

from mcp_server.tools.calls import Calls
from mcp_server.tools.fit import fitted
from tests.support.commands import run_json
from tests.support.replies import frames, pages
from tests.support.requests import create, request, save

LIMIT = 10_000
LONG = "".join(f"{number}번째 줄: 다람쥐 헌 쳇바퀴에 타고파\n" for number in range(900))
MANY = {f"{'긴 이름 ' * 12}{number}.md": "여우 [[long]] [[gone]]\n" for number in range(90)}


@pytest.fixture
def call(vaults, remote, person):
    person.commit({"long.md": LONG, "line.md": "가" * 20_000, **MANY})
    vault = vaults(remote=remote, reply_limit=LIMIT)
    calls = Calls(vault.settings)

    def call(name, **arguments):
        given = {key: value for key, value in arguments.items() if value is not None}
        text = calls.call(name, given, "test").deliver().content[0].text
        assert len(text.encode()) <= LIMIT
        return text

    call.vault = vault
    return call


def test_every_read_arrives_whole_in_small_pages(call):
    def whole(name, **arguments):
        texts = pages(lambda cursor: call(name, **arguments, cursor=cursor))
        assert len(texts) > 1
        return "".join(frame for text in texts for frame in frames(text))

    assert whole("vault_read", paths=["long.md"]).startswith(LONG)
    assert whole("vault_read", paths=["line.md"]) == "가" * 20_000
    for listed in whole("vault_list"), whole("vault_diff", commit="HEAD"):
        assert [path for path in MANY if path not in listed] == []
    assert whole("vault_search", query="여우", limit=50).count("[[gone]]") == len(MANY)


def test_an_outcome_keeps_its_status_and_says_what_was_cut(call):
    base = call.vault.head()
    notes = [create(f"new/{path}", "[[nowhere]]\n" * 20) for path in MANY]
    saved = json.loads(call("vault_write", **request(base, *notes)))
    assert (saved["status"], saved["commit"]) == ("committed", call.vault.head())
    shorter = fitted(call.vault.status(saved["request_id"]), LIMIT // 2)
    assert len(shorter.model_dump_json().encode()) <= LIMIT // 2
    assert (shorter.commit, "Cut to fit reply_limit" in shorter.message) == (saved["commit"], True)
    late = json.loads(call("vault_write", **request(base, *notes, request_id="late")))
    assert (late["status"], bool(late["their_diff"])) == ("conflict", True)
    for number in range(12):
        save(call.vault, create(f"{number}.md"), reason="긴 이유 " * 300)
    assert json.loads(call("vault_status"))["requests"]


def test_a_limit_too_small_for_a_conflict_is_refused():
    code, error = run_json("list", "--reply-limit", 500)
    assert code and "reply_limit" in error["message"]
