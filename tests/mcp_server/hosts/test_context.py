import json
import os
from datetime import UTC, datetime

import pytest

from journal.errors import VaultError
from tests.support.commands import run, run_json
from tests.support.person import Person, bare_repository

NOTES = {
    "identity.md": "I am 하늘.\n",
    "rules/b.md": "Rule B.\n",
    "rules/a.md": "\ufeffRule A.\r\nStill A.\r\n",
    "app.md": "The app's brief.\n",
    "inner.md": "The inner brief.\n",
    "letters.md": "가" * 600,
    "emoji.md": "😀" * 600,
    "binary.md": b"\xff\xfe\xfd",
    **{f"many/{number:02} {'긴 이름' * 8}.md": "😀가" * 20 * number for number in range(40)},
}
CONFIG = """
[context]
notes = ["identity.md", "rules/*"]
[projects.app]
folder = "app"
notes = ["app.md", "identity.md"]
[projects.inner]
folder = "app/inner"
notes = ["inner.md"]
"""
BOOTSTRAP = ("identity.md", "rules/a.md", "rules/b.md")


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    """Shared, so no test may write to it."""
    folder = tmp_path_factory.mktemp("context")
    remote = bare_repository(folder / "remote.git")
    Person(remote, folder / "person").commit(NOTES)
    return remote


@pytest.fixture(autouse=True)
def _configured(home, remote, monkeypatch):
    home.mkdir()
    (home / "config.toml").write_text(f"remote = '{remote}'\n{CONFIG}", encoding="utf-8")
    monkeypatch.setenv("JOURNAL_HOME", str(home))


def units(text):
    return len(text.encode("utf-16-le")) // 2


def hook(*flags, input="{}"):
    result = run("context", "--hook", *flags, input=input)
    assert result.exit_code == 0
    output = json.loads(result.stdout)["hookSpecificOutput"]
    assert output["hookEventName"] == "SessionStart"
    return output["additionalContext"]


def test_notes_come_in_the_order_chosen_and_once_each(vault):
    built = vault.context(notes=["rules/b.md", "identity", "rules/*", "identity.md"])
    assert built.notes == ("rules/b.md", "identity.md", "rules/a.md")
    texts = ["Rule B.", "I am 하늘.", "Rule A.\nStill A."]
    assert sorted(texts, key=built.text.index) == texts
    assert [built.text.count(text) for text in texts] == [1, 1, 1]
    assert built.text.startswith(f"commit: {vault.mirror.head()}\n")


def test_the_deepest_project_that_holds_the_folder_is_added(vault, home):
    overlays = {"app": ("app.md",), "app/x": ("app.md",), "app/inner/x": ("inner.md",), "apple": ()}
    for folder, overlay in overlays.items():
        assert vault.context(folder=home / folder).notes == BOOTSTRAP + overlay


def test_a_named_project_outranks_the_working_folder(vault, home, monkeypatch):
    (home / "app").mkdir()
    monkeypatch.chdir(home / "app")
    assert vault.context().project == "app"
    assert vault.context(project="inner").notes == (*BOOTSTRAP, "inner.md")
    with pytest.raises(VaultError, match="It has: app, inner"):
        vault.context(project="other")


def test_the_same_inputs_give_the_same_bytes(vault, vaults, remote, tmp_path):
    text = vault.context().text
    other = vaults(home=tmp_path / "other", remote=remote)
    assert other.context(notes=["identity.md", "rules/*"], commit=vault.mirror.head()).text == text
    assert run("context").stdout == hook() == text


def test_whole_notes_are_left_out_and_named_and_emoji_count_twice(vault):
    built = vault.context(notes=["emoji.md", "letters.md", "identity.md"], budget=1200)
    assert (built.notes, built.left_out) == (("letters.md", "identity.md"), ("emoji.md",))
    assert NOTES["letters.md"] in built.text
    assert "😀" not in built.text
    assert 'vault_read at this commit: "emoji.md"' in built.text


def test_the_budget_holds_however_much_there_is_to_name(vault):
    notes = ["many/*", "binary.md", *(f"absent {number}.md" for number in range(50))]
    for budget in range(1000, 9000, 997):
        built = vault.context(notes=notes, budget=budget)
        assert units(built.text) <= budget
        assert len({*built.notes, *built.left_out}) == 40
        assert all(NOTES[path] in built.text for path in built.notes)
    assert run("context", "--budget", 999).exit_code == 2


def test_missing_and_unreadable_notes_are_reported():
    code, built = run_json("context", "--note=gone.md", "--note=no/*", "--note=binary.md")
    assert (code, built["missing"], built["unreadable"]) == (5, ["gone.md", "no/*"], ["binary.md"])
    assert 'not found in the vault: "gone.md"' in hook("--note=gone.md")


def test_the_hook_keeps_within_10000_characters():
    text = hook("--note=many/*", "--budget=50000")
    assert 8000 < units(text) <= 10_000
    assert "vault_read" in text


def test_the_hook_takes_the_folder_from_its_input_and_survives_any_other(home):
    assert "The app's brief." in hook(input=json.dumps({"cwd": str(home / "app")}))
    for nonsense in ("", "[]", '{"cwd": null}', b"\xff"):
        assert "I am 하늘." in hook(input=nonsense)
    assert "could not be loaded" in hook("--project=other")


@pytest.mark.parametrize("config", [b"notes = [", b"timeout = -1", b"\xff"])
def test_the_hook_tells_the_model_of_an_invalid_config(home, config):
    (home / "config.toml").write_bytes(config)
    code, failure = run_json("context")
    assert (code, failure["code"]) == (2, "invalid_settings")
    assert hook().endswith(f"could not be loaded from their vault: {failure['message']}")


def test_a_silent_remote_gives_the_last_known_commit_and_its_age(hub, vaults, monkeypatch):
    vault = vaults(remote=hub.url, github_api=hub.api)
    commit, then = vault.context().commit, datetime(2020, 1, 2, 3, 4, tzinfo=UTC).timestamp()
    os.utime(vault.mirror._head_file(), (then, then))
    vault.context()
    assert vault.mirror.fetched_at().year > 2020, "a fetch that brings nothing new counts too"
    os.utime(vault.mirror._head_file(), (then, then))
    hub.silent = True
    monkeypatch.setattr("mcp_server.cli.context.HOOK_WAIT_SECONDS", 0.05)
    flags = ["--remote", hub.url, "--github-api", hub.api, "--note=README.md"]
    text = hook(*flags)
    assert text.startswith(f"commit: {commit}\n")
    assert "last checked 2020-01-02 03:04 UTC" in text
    assert "# Vault" in text
    assert "did not answer in time" in hook(*flags, "--home", vault.settings.home / "new")


def test_the_hook_is_installed_once_and_other_hooks_stay(tmp_path):
    file = tmp_path / "claude" / "settings.json"
    file.parent.mkdir()
    other = {"hooks": [{"type": "command", "command": "echo mine"}]}
    hooks = {"SessionStart": [other], "Stop": [other]}
    file.write_text(json.dumps({"hooks": hooks}))
    assert run("install", "claude", "--context").exit_code == 0
    installed = file.read_bytes()
    first, ours = json.loads(installed)["hooks"]["SessionStart"]
    assert (first, ours["hooks"][0]["args"][-1]) == (other, "--hook")
    for flags in (["--context"], []):
        assert run("install", "claude", *flags).exit_code == 0
        assert file.read_bytes() == installed
    assert run("uninstall", "claude").exit_code == 0
    assert json.loads(file.read_bytes())["hooks"] == hooks


def test_a_worktree_gets_its_projects_context(vaults, remote, person, tmp_path):
    person.commit({"app/rules.md": "rules"})
    person.git("worktree", "add", "--detach", str(tree := tmp_path / "작업 tree"))
    projects = {"app": {"folder": tmp_path / "person" / "app", "notes": ["app/rules.md"]}}
    vault = vaults(remote=remote, projects=projects)
    assert vault.context(folder=tree / "app" / "deep").notes[-1] == "app/rules.md"
    assert vault.context(folder=tree).project is None
