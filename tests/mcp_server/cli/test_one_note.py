import pytest

from tests.support.requests import said


@pytest.mark.parametrize("base", ["First", "HEAD", "head", "Second^", "HEAD~1"])
def test_the_same_save_is_a_resend_however_its_base_is_named(vault, base):
    vault.save("a.md", "one", request_id="First")
    vault.save("b.md", "two", request_id="Second")
    sent = vault.save("a.md", "three", request_id="third", base=base)
    again = vault.save("a.md", "three", request_id="third", base=base)
    assert sent.status in ("committed", "conflict")
    assert (said(again), again.commit) == (said(sent), sent.commit)


def test_the_same_id_on_another_base_is_another_request(vault):
    first = vault.save("a.md", "one", request_id="first")
    vault.save("b.md", "two", request_id="second")
    vault.save("a.md", "three", request_id="third", base="second")
    for base in ("first", first.commit, first.commit[:8]):
        assert vault.save("a.md", "three", request_id="third", base=base).code == "id_reused"


@pytest.mark.parametrize("heading", [None, "A"])
def test_what_is_there_is_replaced_only_when_asked(vault, heading):
    first = vault.save("db.md", "# A\nkept\n")
    refused = vault.save("db.md", "x", heading=heading, request_id="r")
    assert (refused.status, refused.code, vault.head()) == ("rejected", "note_exists", first.commit)
    assert "--replace" in refused.message
    saved = vault.save(
        "db.md", "# A\nx\n"[4 * bool(heading) :], heading=heading, request_id="r", replace=True
    )
    assert saved.status == "committed"
    assert vault.save("db.md", "y", heading=heading, base=saved.commit).status == "committed"
