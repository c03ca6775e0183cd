from tests.support.commands import run
from tests.support.requests import change, create, save


def test_the_log_hides_what_a_hidden_note_was_before_its_move(vaults, home, remote):
    vault = vaults(remote=remote, allow_restructure=True)
    first = save(vault, create("d.md", "canary"))
    save(vault, change("move", "d.md", to="private/d.md"))
    flags = ["--json", "--home", home, "--remote", remote]
    assert "canary" in run("log", first.request_id, *flags).stdout
    assert "canary" not in run("log", first.request_id, "--hide", "private", *flags).stdout
