"""A refusal takes one attempt and passes on its reason. A rate limit binds the whole home."""

from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from projector.plumbing.clock import Clock
from tests.projector.remotes.test_ssh import URL, play
from tests.support.github_faults import SSO_LINK
from tests.support.person import git
from tests.support.requests import create, request, said, save


def attempts(vault, outcome):
    return sum(e.event.type == "attempted" for e in vault.journal.entries(outcome.request_id))


@pytest.mark.parametrize("hook", ["pre-receive", "update"])
def test_a_hooks_words_are_passed_on_as_text(vaults, hub, pauses, hook):
    script = hub.repository / "hooks" / hook
    script.parent.mkdir(exist_ok=True)
    script.write_bytes("#!/bin/sh\nprintf '금요일 \\033[31mfreeze\\n' >&2\nexit 1\n".encode())
    script.chmod(0o755)
    vault = vaults(remote=hub.url)
    outcome = save(vault, create())
    assert (*said(outcome), attempts(vault, outcome)) == ("rejected", "push_declined", 1)
    assert "금요일" in outcome.message
    assert "\x1b" not in outcome.message


def test_any_ng_is_a_refusal(vaults, hub, pauses):
    vault = vaults(remote=hub.url)
    base = vault.head()
    git("config", "receive.maxInputSize", "10", cwd=hub.repository)
    assert said(vault.write(request(base, create()))) == ("rejected", "push_declined")


@pytest.mark.parametrize("api", [True, False])
@pytest.mark.parametrize(("policy", "words"), [("saml", SSO_LINK), ("ip_list", "IP allow list")])
def test_an_organisations_policy_is_named(vaults, hub, pauses, api, policy, words):
    vault = vaults(remote=hub.url, github_api=hub.api if api else None)
    base = vault.head()
    hub.barred = policy
    outcome = vault.write(request(base, create()))
    assert (*said(outcome), attempts(vault, outcome)) == ("rejected", "forbidden", 1)
    assert words in outcome.message
    with pytest.raises(VaultError) as raised:
        vault.mirror.fetch()
    assert words in raised.value.message


def test_ssh_names_single_sign_on(vaults, monkeypatch):
    play(monkeypatch, "raise SystemExit('ERROR: The organization has enforced SAML SSO.')")
    with pytest.raises(VaultError, match="Authorise") as raised:
        vaults(remote=URL).head()
    assert raised.value.code == "forbidden"


def test_a_rate_limit_binds_every_launch_until_it_ends(vaults, github, hub):
    hub.retry_after = 600
    hub.inject("secondary_rate_limit")
    limited = save(github, create())
    other, sent = vaults(remote=hub.url, github_api=hub.api), len(hub.documents)
    held = save(other, create("other.md"))
    assert (held.status, held.retry_at) == ("undetermined", limited.retry_at)
    assert len(hub.documents) == sent
    with freeze_time(datetime.now(UTC) + timedelta(seconds=601), tick=True):
        assert other.resume(held.request_id).status == "committed"


def test_bulk_writes_keep_the_pace_and_show_the_wait(vaults, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("projector.remotes.github.PACE", ((1, 1.0), (2, 60.0)))
    vault, shown = vaults(remote=hub.url, github_api=hub.api), []
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "c.md").write_bytes(b"c")
    with freeze_time() as time:
        monkeypatch.setattr(Clock, "sleep", lambda _, seconds: time.tick(seconds))
        start = datetime.now(UTC)
        for name in "ab":
            save(vault, create(f"{name}.md"))
        vault.import_folder(tmp_path / "notes", apply=True, progress=lambda *at: shown.append(at))
        assert datetime.now(UTC) - start == timedelta(seconds=60)
    assert ("Seconds waited for the host's rate limit", 60, 60) in shown
    assert vault.mirror.blob(vault.head(), "c.md")
