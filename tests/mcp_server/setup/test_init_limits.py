"""`init` saves limits in the vault, where they last."""

import shutil
import tomllib

import pytest

from journal.errors import VaultError
from journal.paths import LIMITS_FILE as FILE
from journal.request import Attach, parse_request
from mcp_server.home.settings import load_settings
from projector.mirror.limits import Limits, limits_content, parse_limits, with_limits
from tests.mcp_server.doctor.test_doctor import doctor
from tests.mcp_server.tools.test_blind_writes import Client
from tests.support.commands import run, run_json
from tests.support.keyring import keys_fixture  # noqa: F401
from tests.support.person import bare_repository, git
from tests.support.requests import create, request

pytestmark = pytest.mark.slow

NOTES = {"private/p.md": "canary", "hr/h.md": "h", "일기.md": "d", "rules/a.md": "Be brief."}


@pytest.fixture(autouse=True)
def _home(home, person, monkeypatch):
    monkeypatch.setenv("JOURNAL_HOME", str(home))
    home.mkdir()
    person.commit(NOTES)


def held(repository):
    return tomllib.loads(git("show", f"main:{FILE}", cwd=repository))


def init(*flags):
    code, result = run_json("init", *flags)
    assert code == 0, result
    return result["limits_saved"]


def test_every_source_is_saved_and_binds_another_machine_but_not_the_owner(
    home, remote, person, tmp_path, monkeypatch
):
    (home / "config.toml").write_text(
        'hide = "hr"\n[context]\nnotes = ["rules/*"]\nbudget = 2000\n'
        '[projects."a.b"]\nfolder = "x"\nnotes = ["README"]\n'
    )
    with monkeypatch.context() as patch:
        patch.setenv("JOURNAL_HIDE", "일기")
        assert load_settings({"hide": ["private"]}).hide == ("hr", "일기", "private")
        assert init(remote, "--hide", "private", "--protect", "README")
    assert held(remote) == {
        "hide": ["hr", "일기", "private"],
        "protect": ["README"],
        "context": {"notes": ["rules/*"]},
        "projects": {"a.b": {"notes": ["README"]}},
    }
    head = person.head()
    assert (init(), init("--hide", "private"), person.head()) == (False, False, head)
    assert run("read", "private/p").stdout == "canary"
    for client_home in (tmp_path / "second", home):
        client = Client(person, home=client_home, remote=remote)
        assert "canary" not in client.read("private/p")
        assert client.write(create("rules/x.md")) == "protected"
        assert client.write(dict(Attach.of(FILE, b""))) == "invalid_request"
        request_id = git("log", "-1", "--format=%(trailers:key=Request-Id,valueonly)", cwd=remote)
        calls = [("status", {"request_id": request_id}), ("diff", {}), ("history", {})]
        assert "private" not in str([client.call(tool, **given) for tool, given in calls])
        client.calls.vault.close()


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nhide = [\n  "a", # why\n]\n\n# next\n[context]\nnotes = "n" # one\n',
        '\ufeff# 설정\r\nhide = "a;c" # two\r\n',
        "context.notes = ['n'] # dotted\nprojects = { q = { notes = ['m'] } }",
        "# first\n[projects.q]\nnotes = ['m']\n[context]\n[projects.p]\n# last",
        "",
    ],
)
def test_adding_keeps_comments_and_line_endings(text):
    more = Limits(hide="b", protect='"\\', context={"notes": "o"}, projects={"p": {"notes": "r"}})
    edited = with_limits(text.encode(), more)
    assert parse_limits(edited) == parse_limits(text.encode()).plus(more)
    comments = [line[line.index("#") :] for line in text.split("\n") if "#" in line]
    assert [comment for comment in comments if comment.encode() not in edited] == []
    assert edited.count(b"\r\n") == edited.count(b"\n") * ("\r" in text)
    assert edited.decode().startswith("\ufeff") == text.startswith("\ufeff")
    assert with_limits(edited, more) == edited


@pytest.mark.parametrize(
    ("old", "new", "writable"),
    [
        (("a", False), ("a", True), True),
        (("a", False), ("b", True), False),
        (("a", False), ("", True), False),
        (("a", True), ("b", False), False),
        (("a", True), ("", False), True),
    ],
)
def test_a_launch_frees_only_the_context_that_it_chose(old, new, writable):
    one, other = (Limits(context={"notes": n, "writable": w}) for n, w in (old, new))
    assert parse_limits(with_limits(with_limits(None, one), other)).context.writable == writable


def test_reset_writes_it_anew_even_if_it_does_not_parse(remote, person):
    assert not init(remote, "--reset")
    person.commit({FILE: "hide = ["})
    assert run_json("init", "--hide", "hr")[1]["code"] == "invalid_limits"
    assert doctor()["limits"].startswith(f"failed: The vault's {FILE}")
    assert init("--reset", "--hide", "hr") and held(remote) == {"hide": ["hr"]}
    assert init("--reset") and held(remote) == {}


@pytest.mark.parametrize("command", ["init", "install"])
def test_a_new_glob_must_match(command, remote, person, tmp_path):
    head = person.head()
    code, result = run_json(
        command, "--remote", remote, "--hide", "privte/*;hr", "--protect", "일가"
    )
    assert (code, person.head(), load_settings({}).remote) == (2, head, None)
    assert 'Near names: "private"' in result["message"] and "일기.md" in result["message"]
    assert '"hr"' not in result["message"] and not (tmp_path / "codex").exists()
    for force in (["--force"], []):
        assert run(command, "--remote", remote, "--hide", "later", *force).exit_code == 0
    assert '"later" matches nothing' in doctor_without_clients("--remote", remote)


def doctor_without_clients(*flags):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mcp_server.doctor.checks._client", lambda *_: ("ok", "Not started."))
        return doctor(*flags)["limits"]


def test_doctor_names_what_only_this_machine_has(home, remote):
    init(remote, "--hide", "private")
    assert doctor_without_clients().startswith("ok")
    with (home / "config.toml").open("a") as config:
        config.write('hide = ["private", "hr"]\n')
    run("install", "codex", "--protect", "rules", "--read-only")
    said = doctor_without_clients()
    assert said.startswith("warning") and "--read-only" in said
    assert 'The settings: hide "hr". Codex: protect "rules".' in said


def test_a_limit_that_the_vault_cannot_hold_is_refused(remote):
    assert run("init", remote, "--writable", "hr").exit_code == 2
    assert run("init", remote, "--hide", "\udcff", "--force").exit_code == 2


def test_no_other_dot_file_can_be_attached(vault):
    for path in (".gitattributes", f"a/{FILE}", FILE.upper()):
        with pytest.raises(VaultError, match="dot"):
            parse_request(request(vault.head(), Attach.of(path, b"")), proposed=True)


def test_they_survive_recovery_and_the_owners_commands(home, remote, person, tmp_path):
    init(remote, "--hide", "private")
    folder, backup = tmp_path / "export", tmp_path / "backup.zip"
    run("export", folder)
    init("--hide", "hr")
    wanted, head = {"hide": ["private", "hr"]}, person.head()
    (folder / FILE).write_text("")
    run("import", folder, "--attachments", "--apply")
    run("checkin", folder, "--apply", "--allow-restructure")
    assert run_json("undo", head, "--apply")[1]["code"] == "nothing_to_undo"
    assert person.head() == head
    assert run("verify").exit_code == run("backup", backup).exit_code == 0
    assert run("restore", backup, "--home", tmp_path / "new").exit_code == 0
    assert held(tmp_path / "new" / "vault.git") == wanted
    for file in home.glob("journals/*.db*"):
        file.unlink()
    assert run("rebuild").exit_code == run("verify").exit_code == 0
    shutil.rmtree(home / "cache")
    other = bare_repository(tmp_path / "other.git")
    assert run("replay", "--to", other, "--apply").exit_code == 0
    assert held(other) == wanted


def test_carrying_an_old_request_lifts_no_newer_limit(vault, person):
    old = vault.head()
    person.commit({FILE: 'hide = "private"'})
    stale = parse_request(request(old, Attach.of(FILE, b"")), proposed=True)
    assert vault.writer.write(stale, "test").status == "conflict"
    assert vault.retry(stale.request_id, apply=True).requests[0].code == "would_overwrite"
    carry = {"request_id": "c", "base_commit": vault.head(), "changes_from": stale.request_id}
    assert vault.write(carry).status == "rejected"
    assert limits_content(vault.mirror.store, vault.head()) == b'hide = "private"'


def test_limits_given_before_there_is_a_token_bind_and_login_saves_them(hub, keys, home):
    assert "saves the limits" in run("init", hub.url, "--github-api", hub.api, "--hide", "x").stdout
    assert (load_settings({}).for_client().hide, load_settings({}).hide) == (("x",), ())
    assert "work left" in run("login", "--read-only", input=hub.read_token).stdout
    assert '"x" matches nothing' in run("login", input=hub.write_token).stdout
    assert held(hub.repository) == {"hide": ["x"]}
    assert not load_settings({}).unfinished_file.exists()
