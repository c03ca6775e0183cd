import json

import pytest

from tests.support.client import Server
from tests.support.commands import run, run_json
from tests.support.replies import frames
from tests.support.requests import change, create, request

NOTE = "# 배포 결정\r\n\r\n## 이유\r\n\r\n동시 쓰기의 충돌을 막는다.\r\n"


@pytest.mark.slow
def test_another_client_finds_a_note_and_changes_one_line(home, remote, person, tmp_path):
    with Server("--home", home, "--remote", remote) as first:
        saved = first.write(request(first.head(), create("결정/배포.md", NOTE), request_id="a"))
    with Server("--home", tmp_path / "other", "--remote", remote, "--allow-restructure") as second:
        found = second.text("vault_search", query="충돌은 왜")
        assert found.startswith(f"commit: {saved['commit']}\n")
        assert "  5: 동시 쓰기의 충돌을 막는다." in found
        assert frames(second.text("vault_read", paths=["배포"], commit=saved["commit"])) == [NOTE]

        added = change("append", "결정/배포.md", heading="## 이유", content="재시도도 안전하다.\n")
        commit = second.write(request(saved["commit"], added))["commit"]
        assert person.read("결정/배포.md").decode() == NOTE + "재시도도 안전하다.\r\n"
        assert "+재시도도" in second.text("vault_diff", commit=commit)
        assert "test-client 1.0, request a" in second.text("vault_history", path="결정/배포.md")
        assert "결정/ (1 note)" in second.text("vault_list")
        assert second.call("vault_search", query="a", top=3)["isError"]
        assert len(json.dumps({"tools": list(second.tools().values())}).encode()) <= 8000


def test_the_commands_show_the_same(remote, person, monkeypatch):
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))
    commit = person.commit({"결정/배포.md": NOTE}, "Decide [red]")
    assert "배포 결정" in run("list", "결정").stdout
    assert "충돌을 막는다" in run("search", "충돌").stdout
    assert "충돌을 막는다" in run("search", "clash", "--also", "충돌").stdout
    assert run("read", "배포#이유").stdout_bytes.decode() == NOTE[NOTE.index("## ") :]
    assert "Decide [red]" in run("history", "결정/배포.md").stdout
    assert "+# 배포 결정" in run("diff").stdout
    assert run_json("search", "없는말")[1]["result"] == "no_hits"
    assert run_json("history")[1]["commits"][0]["commit"] == commit
    assert run("list", "없음").exit_code == 5
