import random
import string

import pytest

from projector.checks.secrets import find_secrets
from tests.support.requests import change, create, replace, request, said, save


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


TOKEN = "ghp_" + noise(36)
KEY_START = "-----BEGIN RSA " + "PRIVATE KEY-----"
REFUSED = ("rejected", "secret_detected")


@pytest.fixture
def strict(vaults, remote):
    return vaults(remote=remote)


@pytest.fixture
def vault(vaults, remote):
    return vaults(remote=remote, strict=False)


@pytest.mark.parametrize("form", ["a\n{}", "\ufeff가\r\n키는{}입니다\r\n", "a\nKEY='{}'"])
@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("GitHub token", ["ghp_", noise(36)]),
        ("GitHub token", ["github_pat_", noise(22), "_", noise(59)]),
        ("AWS access key", ["AKIA", noise(16, string.ascii_uppercase)]),
        ("AWS secret key", ["aws_secret_access_key = ", noise(40)]),
        ("Anthropic key", ["sk-ant-", "api03-", noise(93), "AA"]),
        ("OpenAI key", ["sk-", noise(20), "T3Blbk", "FJ", noise(20)]),
        ("OpenAI key", ["sk-", "proj-", noise(120)]),
        ("Slack token", ["xoxb", "-1234567890-1234567890-", noise(24)]),
        ("Slack token", ["xapp", "-1-A0123456789-1234567890-", noise(64, "0123456789abcdef")]),
        ("Stripe key", ["sk_live_", noise(24)]),
        ("Slack token", ["https://hooks.slack", ".com/services/T01234567/B01234567/", noise(24)]),
        ("Google key", ["AI", "za", noise(35)]),
        ("Google key", ["GOCSPX", "-", noise(28)]),
        ("GitLab token", ["glpat", "-", noise(20)]),
        ("npm token", ["npm_", noise(36)]),
        ("PyPI token", ["pypi-", "AgE", noise(90)]),
        ("Hugging Face token", ["hf_", noise(34)]),
        ("password in a URL", ["postgres://app:", noise(12), "@db.example.com/app"]),
        ("password in a URL", ["redis://:", "hunter2!", "@10.0.0.5:6379"]),
        ("password in a URL", ["https://me@corp.test:", "p@ss%20w0rd", "@host.test"]),
        ("private key", [KEY_START, "\r\n", noise(64)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_known_formats_are_found(form, kind, parts):
    assert [(s.kind, s.line) for s in find_secrets(form.format("".join(parts)))] == [(kind, 2)]


@pytest.mark.parametrize(
    "text",
    ["ghp_" + "x" * 36, noise(40, "0123456789abcdef"), "AKIA" + "IOSFODNN7EXAMPLE", KEY_START],
)
def test_placeholders_are_not(text):
    assert find_secrets(f"{text}\nand so on") == []


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"mysql://user:{word}@host"
            for word in ["password", "${PW}", "$PW", "<pw>", "***", "DB_PASS"]
        ),
        "postgres://postgres:postgres@localhost",
        "https://host.test:8080/@me https://host.test:80?to=a@b.test",
        "(http://localhost:3000),a@b.test http://localhost:3000에서a@b.test",
        "ssh://git@host.test:22/x npm_config_registry hf_hub_download task-1 sk-learn",
    ],
)
def test_ordinary_addresses_and_names_are_not(text):
    assert find_secrets(text) == []


def test_strict_refuses_and_leaves_no_trace(strict, home):
    save(strict, create("half.md", "ghp_HERE\n"))
    events = strict.log()
    outcomes = [
        save(strict, create("a.md", f"one\n{TOKEN}\n")),
        save(strict, create(), reason=TOKEN),
        save(strict, create(), request_id=TOKEN),
        save(strict, create(f"{TOKEN}.md")),
        save(strict, change("properties", "half.md", properties={"key": [TOKEN]})),
        save(strict, change("edit", "half.md", old="HERE", content=TOKEN[4:])),
    ]
    assert {said(outcome) for outcome in outcomes} == {REFUSED}
    assert "(GitHub token) on line 2" in outcomes[0].message
    assert TOKEN[4:] not in repr(outcomes) and strict.log() == events
    assert not any(TOKEN.encode() in f.read_bytes() for f in home.rglob("*") if f.is_file())


def test_otherwise_it_is_a_warning_and_a_resend_is_true(vault, strict, vaults, remote, tmp_path):
    asked = request(vault.head(), create("a.md", TOKEN))
    assert [(w.code, w.path) for w in vault.write(asked).warnings] == [("secret_detected", "a.md")]
    assert strict.write(asked).status == "committed"
    elsewhere = vaults(home=tmp_path / "other", remote=remote, strict=True)
    assert elsewhere.write(asked).status == "committed"


def test_only_an_added_credential_counts(vault, strict):
    save(vault, create("a.md", TOKEN))
    assert save(strict, replace("a.md", f"key: {TOKEN}\n")).warnings == ()
    assert save(strict, change("edit", "a.md", old=TOKEN, content="gone")).warnings == ()


def test_a_carried_request_is_screened(vault, strict):
    base = vault.head()
    save(vault, create())
    first = vault.write(request(base, create("a.md", TOKEN)))
    carry = {"request_id": "next", "base_commit": first.head, "changes_from": first.request_id}
    assert said(strict.write(carry)) == REFUSED


def test_the_vaults_own_token_is_refused_without_strict(hub, vaults):
    vault = vaults(remote=hub.url, github_api=hub.api, strict=False)
    outcome = save(vault, create("a.md", hub.write_token))
    assert said(outcome) == REFUSED and "--no-strict" not in outcome.message


def test_an_import_lists_such_notes_and_strict_leaves_them_out(vault, strict, tmp_path):
    (folder := tmp_path / "old").mkdir()
    (folder / "a.md").write_text(TOKEN)
    (folder / "b.md").write_text("fine")
    preview = vault.import_folder(folder)
    assert preview.notes == ("a.md", "b.md") and [s.path for s in preview.secrets] == ["a.md"]
    done = strict.import_folder(folder, apply=True)
    assert (done.imported, [item.path for item in done.left_out]) == (1, ["a.md"])


def test_a_refusal_for_another_fault_quotes_no_credential(strict):
    head = strict.head()
    for sent in (
        request(head, create(f"{TOKEN}.txt")),
        request(head, change(TOKEN, "a.md")),
        request(head, request_id=TOKEN),
        {"request_id": "a", "base_commit": head, "changes_from": TOKEN},
    ):
        outcome = strict.write(sent)
        assert outcome.status == "rejected" and TOKEN not in outcome.model_dump_json()


def test_the_variables_token_is_refused_on_a_remote_that_needs_none(vault, monkeypatch):
    monkeypatch.setenv("JOURNAL_TOKEN", noise(20))
    assert said(save(vault, create("a.md", noise(20)))) == REFUSED


@pytest.mark.parametrize("before", ["https://host.test/?next=key%3D", "Bearer%20", r"a\r"])
def test_a_token_is_found_after_an_escape(before):
    assert [secret.value for secret in find_secrets(before + TOKEN)] == [TOKEN]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_an_attachment_in_utf16_is_searched(strict, tmp_path, encoding):
    (folder := tmp_path / "old").mkdir()
    (folder / "keys.txt").write_bytes(f"\ufeffKEY={TOKEN}\r\n".encode(encoding))
    done = strict.import_folder(folder, attachments=True, apply=True)
    assert [item.path for item in done.left_out] == ["keys.txt"]
