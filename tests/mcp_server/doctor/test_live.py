from dataclasses import replace

import pytest

from projector.remotes.github import GitHubRemote
from tests.support.commands import run, run_json
from tests.support.keyring import keys_fixture  # noqa: F401


def live(hub):
    code, report = run_json("doctor", "--live", hub.url, "--github-api", hub.api)
    assert hub.write_token not in str(report)
    assert hub.read_token not in str(report)
    return code, {check["name"]: check["result"] for check in report["checks"]}


@pytest.mark.slow
def test_the_contract_holds_and_can_be_run_again(hub, keys):
    flags = "--remote", hub.url, "--github-api", hub.api
    run("login", *flags, input=hub.write_token)
    assert live(hub)[1]["read-only"] == "skipped"
    run("login", "--read-only", *flags, input=hub.read_token)
    code, results = live(hub)
    assert (code, len(results), set(results.values())) == (0, 6, {"ok"})
    run("login", "--read-only", *flags, input=hub.write_token)
    assert live(hub) == (1, results | {"read-only": "failed"})


@pytest.mark.slow
def test_a_host_without_compare_and_swap_fails(hub, monkeypatch):
    write = GitHubRemote.write

    def on_any_base(remote, branch, draft, store, timeout):
        head = remote.fetch(branch, store, [], timeout)[1]
        return write(remote, branch, replace(draft, base=head), store, timeout)

    monkeypatch.setattr(GitHubRemote, "write", on_any_base)
    code, results = live(hub)
    assert (code, results["commit"], results["conflict"]) == (1, "ok", "failed")


def test_a_repository_with_notes_is_refused(remote, person):
    head = person.commit({"diary/today.md": "mine"})
    code, error = run_json("doctor", "--live", remote)
    assert (code, error["code"], person.head()) == (1, "not_empty", head)


def test_a_repository_with_code_and_no_notes_is_refused(remote, person):
    head = person.commit({".gitignore": "", "LICENSE": "MIT", "src/main.py": "pass"})
    code, error = run_json("doctor", "--live", remote)
    assert (code, error.get("code"), person.head()) == (1, "not_empty", head)
    assert "src/main.py" in error["message"]


def test_the_owners_vault_is_refused_under_any_name(remote, person, tmp_path, monkeypatch):
    run("init", remote)
    head = person.head()
    monkeypatch.chdir(tmp_path)
    for flags in (
        [remote.as_uri()],
        ["./remote.git/"],
        [remote, "--remote", tmp_path / "other.git"],
        [tmp_path / "default home" / "vault.git"],
    ):
        code, error = run_json("doctor", "--live", *flags)
        assert (code, error.get("code"), person.head()) == (1, "own_vault", head)


def test_the_owners_vault_is_refused_under_another_name_of_its_host(hub, keys):
    alias = hub.url.replace("127.0.0.1", "localhost").replace("owner/vault.git", "Owner/Vault")
    for url in (hub.url, alias):
        run("login", "--remote", url, input=hub.write_token)
    run("init", hub.url)
    assert run_json("doctor", "--live", alias)[1].get("code") == "own_vault"


def test_a_vault_that_was_emptied_is_refused(remote, person):
    person.commit({"a.md": "mine"})
    person.commit({"a.md": None})
    assert run_json("doctor", "--live", remote)[1].get("code") == "not_empty"
