"""A server of the first release is still running when today's code migrates its home."""

import pytest

from tests.benchmarks.peers import Peers
from tests.support.client import Server, text_of
from tests.support.requests import change, create, request, save

pytestmark = pytest.mark.slow

LONG = "".join(f"Line {number}\n" for number in range(500))


def append(text):
    return change("append", "long.md", content=f"{text}\n")


def test_it_goes_on_correctly_or_asks_for_an_upgrade(tmp_path, vaults, home, remote, person):
    source = {"PYTHONPATH": Peers(tmp_path / "peers").release(), "PYTHONSAFEPATH": 1}
    flags = "--home", home, "--remote", remote
    with Server(*flags, env=source) as old:
        assert "outline" not in old.tools()["vault_read"]["inputSchema"]["properties"]
        first = request(old.head(), create("long.md", LONG), request_id="old")
        commit = old.write(first)["commit"]

        new = vaults(remote=remote)
        for number in range(20):  # Enough for deltas, and for merging the packs that it has open.
            last = save(new, append(f"New {number}"), request_id=f"new-{number}")

        assert "New 19" in old.text("vault_read", paths=["long.md"])
        assert old.write(first)["commit"] == commit
        assert old.write(request(last.commit, append("Old again")))["status"] == "committed"
        assert "Upgrade" in text_of(old.call("vault_status", request_id="new-19"))
    with Server(*flags, env=source) as restarted:
        assert "Upgrade" in text_of(restarted.call("vault_status", request_id="old"))

    assert save(new, append("New again")).status == "committed"
    assert person.read("long.md").endswith(b"New 19\nOld again\nNew again\n")
    assert new.verify().faults == ()
    person.git("fsck", "--strict")
