"""A local remote that lacks objects: `verify` finds it, and the cure that it names works."""

import re
import shutil
import stat
import zlib
from unittest.mock import patch

import pytest

from projector.remotes.local import LocalRemote
from tests.projector.recovery.conftest import Site
from tests.support.person import GitError, git
from tests.support.requests import create, replace, save

pytestmark = pytest.mark.slow

slow = pytest.mark.slow
NOTES = {"a/note.md": "three\n", "hand.md": "second\n"}


@pytest.fixture
def site(plain):
    return filled(plain)


def filled(site):
    site.save("one", create("a/note.md", "one\n"))
    site.person.commit({"hand.md": "first\n"})
    site.save("two", replace("a/note.md", "two\n"))
    site.person.commit({"hand.md": "second\n"})
    site.save("three", replace("a/note.md", "three\n"))
    return site


def holder(site, name):
    """The loose file or the pack that has the object."""
    object_id, objects = site.git("rev-parse", name), site.repository / "objects"
    indexes = (i for i in objects.glob("pack/*.idx") if bytes.fromhex(object_id) in i.read_bytes())
    file = next((i.with_suffix(".pack") for i in indexes), objects / object_id[:2] / object_id[2:])
    for each in file.parent.glob(f"{file.stem}*"):
        each.chmod(stat.S_IRUSR | stat.S_IWUSR)
    return file


def lose(site, name):
    file = holder(site, name)
    file.unlink()
    file.with_suffix(".idx").unlink(missing_ok=True)


def flip(file, at):
    data = bytearray(file.read_bytes())
    data[int(len(data) * at)] ^= 0xFF
    file.write_bytes(data)


def flip_after_gc(site):
    site.git("gc")
    site.git("multi-pack-index", "write")
    flip(holder(site, "main"), 0.5)


def lose_an_indexed_pack(site):
    site.git("multi-pack-index", "write")
    lose(site, "main~2")


def cure(site):
    faults = site.json("verify", exits=1)["faults"]
    [fault] = [f for f in faults if f["subject"] == str(site.repository)]
    assert fault["code"] == "repository_damaged"
    return fault["cure"]


def assert_whole(site, *more):
    site.git("fsck", "--strict", "--full")
    git("clone", "--no-local", site.repository, site.folder / "proof")
    assert site.request_ids() == ["one", "two", "three", *more]
    assert NOTES.items() <= site.notes().items()
    assert site.json("verify")["faults"] == []
    assert site.json("replay")["message"] == "Nothing to replay."


HARMS = {
    "an old write": lambda site: lose(site, "main~2"),
    "a pack with a wrong byte": lambda site: flip(holder(site, "main~2"), 0.5),
    "the head": lambda site: lose(site, "main"),
    "an old version of a note": lambda site: lose(site, "main~3:hand.md"),
    "a person's tree": lambda site: lose(site, "main~3^{tree}"),
    "the first commit": lambda site: lose(site, "main~5"),
    "a pack's index": lambda site: holder(site, "main~2").with_suffix(".idx").unlink(),
    "an empty index": lambda site: holder(site, "main").with_suffix(".idx").write_bytes(b""),
    "an index with a wrong byte": lambda site: flip(holder(site, "main").with_suffix(".idx"), 0.85),
    "an empty pack": lambda site: holder(site, "main~4").write_bytes(b""),
    "another pack's bytes": lambda site: shutil.copy(holder(site, "main"), holder(site, "main~2")),
    "an empty loose file": lambda site: holder(site, "main~3:hand.md").write_bytes(b""),
    "a loose file with other text": lambda site: holder(site, "main~3:hand.md").write_bytes(
        zlib.compress(b"blob 2\0x\n")
    ),
    "all objects": lambda site: site.repository.joinpath("objects").rename(site.folder / "gone"),
    "the only pack, after gc": flip_after_gc,
    "a pack of a multi-pack index": lose_an_indexed_pack,
}


@pytest.mark.parametrize(
    "harm", [pytest.param(name, marks=[slow] * (n > 1)) for n, name in enumerate(HARMS)]
)
def test_replay_puts_back_what_this_machine_has(site, harm):
    head = site.head()
    HARMS[harm](site)
    with pytest.raises(GitError):
        site.git("fsck", "--strict", "--full")
    assert "`journal replay --apply`" in cure(site)
    before = set(site.repository.rglob("*"))
    preview = site.json("replay")
    assert "Nothing" not in preview["message"] and "--apply" in preview["message"]
    assert (preview["applied"], set(site.repository.rglob("*"))) == (False, before)
    assert site.json("replay", "--apply")["applied"]
    assert site.head() == head
    assert_whole(site)


@pytest.fixture(params=["plain", pytest.param("embedded", marks=slow)])
def either(request, home, tmp_path):
    if request.param == "plain":
        return request.getfixturevalue("site")
    site = Site(home, home / "vault.git", tmp_path)
    del site.settings["remote"]
    return filled(site)


@slow
def test_a_lost_write_and_a_rewind_are_cured_together(either):
    head = either.head()
    either.git("update-ref", "refs/heads/main", "main~1")
    lose(either, "main~3")
    assert "`journal replay --apply`" in cure(either)
    either.json("replay", "--apply")
    assert either.head() == head
    assert_whole(either)


def test_what_nothing_here_has_is_cured_by_a_new_remote(either):
    """As `git gc` could leave it: the branch names a write that was never fetched back."""
    push = LocalRemote.push

    def pushed_and_lost(*arguments):
        answer = push(*arguments)
        lose(either, "main")
        return answer

    with either.open() as vault, patch.object(LocalRemote, "push", pushed_and_lost):
        assert save(vault, create("last.md"), request_id="four").code == "unverified"
    told = cure(either)
    assert f"move {either.repository} away and run `journal replay --apply`" in told
    for flags in ([], ["--apply"]):
        result = either.run("replay", *flags)
        assert result.exit_code == 1 and "away" in result.output
    either.repository.rename(either.folder / "damaged.git")
    either.json("replay", "--apply")
    assert_whole(either, "four")
    assert either.notes()["last.md"] == "text\n"


@slow
def test_what_only_a_clone_has_is_cured_from_there(site):
    head = site.person.commit({"unseen.md": "x"})
    flip(holder(site, "main:unseen.md"), 0.5)
    assert re.search(r"`git pack-objects --all \S+pack`.* in a clone", cure(site))
    site.person.git("pack-objects", "--all", site.repository / "objects/pack/pack")
    site.json("replay", "--apply")
    assert site.head() == head
    assert_whole(site)


@slow
def test_without_a_mirror_the_journal_and_the_damaged_pack_give_what_they_can(site):
    wanted = site.git("rev-parse", "main~2:a/note.md")
    pack = holder(site, wanted)
    rows = git("show-index", input=pack.with_suffix(".idx").read_bytes()).splitlines()
    [place] = [int(row.split()[0]) for row in rows if wanted in row]
    flip(pack, (place + 5) / pack.stat().st_size)
    site.delete("cache")
    assert "away" not in cure(site)
    assert "--apply" in site.json("replay")["message"]
    site.json("replay", "--apply")
    assert_whole(site)


@slow
@pytest.mark.parametrize("ref", ["refs/heads/side", "refs/tags/v1"])
def test_another_ref_that_breaks_a_clone_is_named(site, ref):
    site.person.commit({"side.md": "x"}, push=False)
    site.person.git("tag", "-m", "A tag", "mark")
    site.person.git("push", "origin", f"{'mark' if 'tags' in ref else 'HEAD'}:{ref}")
    lose(site, f"{ref}:side.md")
    told = cure(site)
    assert "away" not in told and f"`git update-ref -d {ref}`" in told
    site.git("update-ref", "-d", ref)
    assert_whole(site)


@slow
def test_what_no_ref_reaches_may_be_missing_and_is_not_put_back(site):
    secret = site.person.commit({"secret.md": "x"})
    site.json("verify")
    site.person.force_push(f"{secret}~1")
    lose(site, secret)
    site.json("verify")
    lose(site, "main~2")
    site.json("replay", "--only", "one", "--apply")
    with pytest.raises(GitError):
        site.git("cat-file", "-e", secret)
    site.git("fsck", "--strict", "--full")
