"""What no longer holds says so, and the past can be asked for by its date or its text."""

import time

import pytest
from freezegun import freeze_time

from journal.errors import VaultError
from tests.support.requests import change, create, save


@pytest.fixture
def priced(vault, monkeypatch):
    """The commits of a price that was set in September, raised in October and cut in November."""
    steps = {
        "2030-09-05": create("p.md", "Plan\n가격 4,900원\n"),
        "2030-10-10": change("edit", "p.md", old="4,900", content="5,900"),
        "2030-10-20": change("edit", "p.md", old="가격", content="월 가격"),
        "2030-11-02": change("edit", "p.md", old="5,900", content="3,900"),
    }
    commits = []
    for day, step in steps.items():
        with freeze_time(f"{day} 12:00"):
            commits.append(save(vault, step).commit)
    return commits


def test_a_note_is_stale_from_its_day_on(vault, person):
    person.commit({"a.md": "---\nstale_after: 2031-05-02\n---\nfox\n"})
    with freeze_time("2031-04-30 12:00"):
        assert "stale since" not in vault.read(["a.md"]).text
    with freeze_time("2031-05-02 11:00"):
        assert "stale since 2031-05-02" in vault.read(["a.md"]).text
        assert "stale since 2031-05-02" in vault.search("fox").text


@pytest.mark.parametrize(
    "text",
    [
        "See [[old]].",
        "---\nsources: [d/old.md, a talk]\n---\n",
        "---\r\nsources:\r\n  - id: x\r\n    resource: /d/old.md\r\n  - resource: https://a.b/old\r\n---\r\n",
        "---\nsources:\n  - { id: x, resource: 'd/old.md' }\n---\n",
        "---\nsources:\n  - d/old.md\n  - resource: a talk\n---\n",
        '---\nsources: ["[[old]]"]\n---\n',
    ],
)
@pytest.mark.sampled
def test_evidence_that_has_moved_on_is_marked(vault, person, text):
    person.commit({"a.md": text, "d/old.md": "old", "new.md": "---\nsupersedes: old\n---\n"})
    [link] = vault.read(["a.md"]).notes[0].links
    assert link.text.endswith("-> d/old.md (superseded by new.md)")


def test_a_date_names_the_vault_at_the_end_of_that_day(vault, priced):
    days = ("2030-10-08", "2030-10-11", "2030-10")
    assert [vault.read(["p.md"], commit=day).commit for day in days] == priced[:3]
    assert "THE PAST" in vault.search("가격", commit="2030-10").text
    save(vault, change("restore", "p.md", commit="2030-09-30"))
    assert "4,900" in vault.read(["p.md"]).text
    for day, code in (("1999-01-01", "commit_not_found"), ("2030-13-01", "invalid_request")):
        with pytest.raises(VaultError) as raised:
            vault.read(["p.md"], commit=day)
        assert raised.value.code == code
    with pytest.raises(VaultError, match="nothing to undo"):
        vault.undo("2030-10-11")


def test_history_finds_the_commits_that_added_or_removed_a_text(vault, vaults, remote, priced):
    found = vault.history(text="5900")
    assert [row.commit for row in found.commits] == [priced[3], priced[1]]
    assert "  - p.md: 가격 4,900원\n  + p.md: 가격 5,900원" in found.text
    assert vault.history("README.md", text="5900").result == "no_hits"
    assert not vaults(remote=remote, hide="p.md").history(text="5900").commits


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="Windows cannot change its zone")
def test_history_has_the_zone_that_notes_show(vault, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        shown = vault.read(["README.md"]).notes[0].labels.split(" by ")[0].removeprefix("changed ")
        assert shown.endswith("+09:00") and shown in vault.history().text


def test_a_date_hides_no_outage_and_the_head_is_not_the_past(vault, remote, priced):
    assert "THE PAST" in vault.context(notes=["p.md"], commit="2030-10").text
    assert save(vault, change("restore", "p.md", commit="2030-09")).status == "committed"
    assert vault.read(["p.md"], commit="2099-01").freshness == "head checked just now"
    remote.rename(remote.with_name("away"))
    assert "remote unreachable" in vault.read(["p.md"], commit="2099-01").freshness
