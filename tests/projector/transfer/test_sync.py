import os
import shlex
import shutil
import unicodedata
from unittest.mock import patch

import pytest

from journal.events import Refused
from projector.transfer import scan, stamps
from projector.transfer.home_record import HomeRecord
from tests.projector.transfer.conftest import PLAN, Copy
from tests.projector.transfer.test_safety import Killed, at_step, notes
from tests.support.commands import run, run_json
from tests.support.requests import change, create, offline, request

slow = pytest.mark.slow
LEDGER = ".journal-export.json"
SECRET = "ghp_" + "aB3dE6gH9" * 4


def saved(result):
    return {file["path"]: file["action"] for file in result["saved"]}


def paths(items):
    return list(dict.fromkeys(item["path"] for item in items))


def in_vault(person):
    return {path: (person.workdir / path).read_bytes() for path in notes(person)}


def assert_at_rest(copy, person):
    """Both sides are the same, and another sync changes neither."""
    head, files = person.head(), copy.files()
    assert copy.visible() == in_vault(person)
    code, again = copy.sync()
    assert (code, again["saved"], again["received"], again["left_out"]) == (0, [], [], [])
    assert (person.head(), copy.files()) == (head, files)


def test_adoption_previews_then_gives_each_side_what_it_lacks(own, person):
    person.commit({"old.md": "first\n", "gone.md": "gone\n", "moved.md": PLAN, "same.md": "같다\n"})
    theirs = {"old.md": "second\n", "gone.md": None, "moved.md": None, "b/moved.md": PLAN}
    head = person.commit(
        {**theirs, "both.md": "theirs\n", ".obsidian/x.json": "{}", ".gitignore": ""}
    )
    mine = {"old.md": "first\r\n", "gone.md": "gone\n", "moved.md": PLAN, "both.md": "mine\n"}
    mine |= {"same.md": "같다\r\n", "new.md": "new\n", "a.canvas": "{}", ".trash/x.md": "x"}
    for path, content in mine.items():
        own.put(path, content)
    before, dated = own.files(), (own.folder / "same.md").stat().st_mtime_ns

    code, preview = own.sync(own.folder)
    assert (code, preview["needs_apply"], own.files(), person.head()) == (3, "new", before, head)
    assert own.sync()[1]["folder"] is None
    code, done = own.sync(own.folder, "--apply")
    for result in (preview, done):
        assert saved(result) == {"a.canvas": "create", "new.md": "create"}
        assert result["received"] == ["README.md", "b/moved.md", "old.md"]
        assert (result["removed"], paths(result["held"])) == (["moved.md"], ["both.md"])
        assert paths(result["left_out"]) == ["gone.md"]
    assert (code, person.read("both.md"), own.get("both.md")) == (3, b"theirs\n", "mine\n")
    assert set(own.files()) == {*notes(person), "gone.md", ".trash/x.md", LEDGER}
    assert (own.folder / "same.md").stat().st_mtime_ns == dated
    assert own.sync("--mine", "both.md", "--discard", "gone.md")[0] == 0
    assert (person.read("both.md"), "gone.md" in own.files()) == (b"mine\n", False)


def test_a_days_work_goes_out_and_comes_in(synced, person):
    synced.change("plan.md", "one", "ONE")
    synced.put("board.canvas", "{}")
    (synced.folder / "a").rename(synced.folder / "b")
    person.commit({"plan.md": PLAN + "six\n", "README.md": None, "t.base": "views: []"})
    before = person.head(), synced.files()
    preview = synced.sync("--dry-run")[1]
    assert (person.head(), synced.files()) == before
    code, result = synced.sync()
    assert (code, saved(result)) == (0, saved(preview))
    renames = {"b/other.md": "rename", "b/그림.png": "rename"}
    assert saved(result) == {"plan.md": "merge", "board.canvas": "create", **renames}
    assert synced.get("plan.md") == PLAN.replace("one", "ONE") + "six\n"
    assert_at_rest(synced, person)


def test_a_deletion_waits_for_a_yes(synced, vault, person):
    for path in ("plan.md", "a/그림.png"):
        (synced.folder / path).unlink()
    head, asked = person.head(), []
    code, result = synced.sync()
    assert (code, result["unconfirmed"], person.head()) == (1, ["a/그림.png", "plan.md"], head)
    assert "[y/N]" not in run("sync", *synced.flags, input="y\n").output
    done = vault.sync(confirm=lambda paths: not asked.extend(paths))
    assert (asked, done.unconfirmed) == (result["unconfirmed"], ())
    assert notes(person) == ["README.md", "a/other.md"]


def test_the_commands_that_it_prints_can_be_pasted(synced, person):
    name = "it's  $x.md"
    synced.put(name, "mine\n")
    synced.put("plan.md", "mine\n")
    synced.change("a/other.md", "See", "Read")
    for path in ("a/그림.png", "README.md"):
        (synced.folder / path).unlink()
    person.commit({name: "theirs\n", "plan.md": "theirs\n"})
    said = synced.run("sync").stdout
    commands = [
        shlex.split(line[line.index("sync") :]) for line in said.split("\n") if "--" in line
    ]
    for wanted in (["--discard", "."], ["--mine", name], ["--discard", "plan.md"]):
        run(*next(command for command in commands if command[1:3] == wanted))
    assert (synced.get(name), synced.get("plan.md"), len(notes(person))) == (
        "mine\n",
        "theirs\n",
        5,
    )
    assert_at_rest(synced, person)


def test_offline_it_says_what_waits_and_then_sends_it_in_order(synced, vault, person, remote):
    base = vault.head()
    with offline(vault):
        vault.write(request(base, create("log.md", "1\n"), request_id="first"))
        vault.write(request(base, change("append", "plan.md", content="2\n"), request_id="second"))
    synced.change("plan.md", "one", "ONE")
    files, away = synced.files(), remote.rename(remote.with_name("away"))
    code, result = synced.sync("--timeout", "0.2")
    assert [row["request_id"] for row in result["requests"]] == ["first", "second"]
    assert (code, saved(result), synced.files()) == (4, {"plan.md": "edit"}, files)
    away.rename(remote)
    code, result = synced.sync()
    assert (code, [row["action"] for row in result["requests"]]) == (0, ["sent", "carried"])
    assert synced.get("plan.md") == PLAN.replace("one", "ONE") + "2\n"
    assert_at_rest(synced, person)


@pytest.mark.parametrize("carried_first", [False, pytest.param(True, marks=slow)])
def test_its_own_unsent_request_is_saved_once(synced, vault, person, carried_first):
    synced.put("plan.md", PLAN + "six\n")
    with patch.object(vault.mirror.remote, "write", side_effect=Killed), pytest.raises(Killed):
        vault.sync()
    person.commit({"README.md": "later\n"})
    if carried_first:
        assert vault.retry(apply=True).requests[0].action == "carried"
    synced.put("plan.md", PLAN + "6\n")
    code, result = synced.sync()
    assert (code, result["requests"], person.read("plan.md")) == (0, [], f"{PLAN}6\n".encode())
    assert not vault.overview().unsaved


@pytest.mark.parametrize("lost", ["folder", "files", "everything"])
@pytest.mark.sampled
def test_an_unmounted_drive_deletes_nothing(synced, person, lost):
    head, ledger = person.head(), synced.files()[LEDGER]
    shutil.rmtree(synced.folder)
    if lost != "folder":
        synced.folder.mkdir()
    if lost == "files":
        synced.put(LEDGER, ledger)
    files = synced.files()
    assert (synced.sync("--allow-restructure")[0], synced.files()) == (1, files)
    assert synced.sync("--allow-restructure", "--apply")[0] == (lost == "folder")
    assert person.head() == head
    assert synced.visible() == ({} if lost == "folder" else in_vault(person))


def test_a_ledger_that_arrives_before_its_files_undoes_nothing(synced, person, remote, tmp_path):
    other = Copy(tmp_path / "laptop", ["--home", tmp_path / "other home", "--remote", remote])
    shutil.copytree(synced.folder, other.folder)
    changes = {"plan.md": PLAN + "six\n", "new.md": "new\n", "README.md": "# Mine\nand more\n"}
    person.commit({**changes, "a/other.md": None, "b/other.md": "See [[plan]].\n"})
    synced.sync()
    other.put(LEDGER, synced.files()[LEDGER])
    other.change("plan.md", "one", "ONE")
    other.put("a/그림.png", b"\0edited")
    code, result = other.sync(other.folder, "--apply", "--allow-restructure")
    assert (code, paths(result["held"]), saved(result)) == (3, ["plan.md"], {"a/그림.png": "edit"})
    other.sync("--discard", "plan.md")
    assert_at_rest(other, person)
    (other.folder / "new.md").unlink()
    assert saved(other.sync("--allow-restructure")[1]) == {"new.md": "delete"}


@slow
def test_an_export_that_is_synced_and_loses_its_ledger_deletes_nothing(copy, person):
    copy.change("plan.md", "one", "ONE")
    assert copy.sync(copy.folder)[1]["needs_apply"] == "new"
    assert saved(copy.sync(copy.folder, "--apply")[1]) == {"plan.md": "edit"}
    assert_at_rest(copy, person)
    head = person.head()
    for path in (LEDGER, "plan.md"):
        (copy.folder / path).unlink()
    assert copy.sync("--allow-restructure")[1]["needs_apply"] == "ledger_lost"
    assert (copy.sync("--allow-restructure", "--apply")[0], person.head()) == (0, head)
    assert_at_rest(copy, person)


@slow
def test_a_placeholder_at_adoption_is_matched_once_it_is_downloaded(own, person):
    person.commit({"a.md": "first\n"})
    person.commit({"a.md": "second\n"})
    own.put(".a.md.icloud", "")
    assert (own.sync(own.folder, "--apply")[0], "a.md" in own.files()) == (0, False)
    (own.folder / ".a.md.icloud").unlink()
    own.put("a.md", "first\n")
    assert (own.sync()[0], own.get("a.md")) == (0, "second\n")


@slow
def test_a_rewritten_branch_takes_nothing_from_the_folder_unasked(synced, person):
    files = synced.files()
    person.force_push(person.commits()[-1])
    code, result = synced.sync()
    assert (code, result["needs_apply"], synced.files()) == (
        1,
        "rewritten",
        files,
    )
    synced.sync("--apply")
    assert [*synced.visible()] == ["README.md"]


def test_a_clone_the_home_and_a_part_of_the_folder_are_refused(synced, person, home):
    for place in (person.workdir, home, home.parent, synced.folder / "a"):
        assert synced.sync(place, "--apply")[1]["code"] == "unfit_folder"
    assert "Git clone" in synced.run("sync", person.workdir).stderr


def test_what_the_vault_cannot_take_fails_one_sync_unless_it_is_an_edit(synced, person):
    decomposed = unicodedata.normalize("NFD", "글.md")
    unfit = {"PLAN.md": "twin", "film.mp4": bytes((8 << 20) + 1), "key.md": SECRET, "why?.md": "x"}
    for path, content in {
        **unfit,
        "글.md": "1",
        decomposed: "2",
        "fine.md": "x",
        "x.tmp": "",
    }.items():
        synced.put(path, content)
    code, result = synced.sync()
    assert (code, paths(result["left_out"]), [*saved(result)]) == (
        1,
        [*unfit, "글.md"],
        ["fine.md"],
    )
    code, result = synced.sync()
    assert (code, paths(result["still_left_out"])) == (0, [*unfit, "글.md"])
    synced.put("plan.md", "mine\n")
    for _ in range(2):
        said = synced.run("sync", "--protect", "plan.md")
        assert (said.exit_code, "--discard plan.md" in said.stdout) == (1, True)


def test_hidden_files_are_neither_sent_fetched_removed_nor_named(synced, person):
    synced.change("a/other.md", "See", "Read")
    person.commit({"a/other.md": "See [[plan]].\nmore\n", "a/secret.md": "secret\n"})
    before = person.head(), synced.visible()
    said = synced.run("sync", "--hide", "a", "--allow-restructure", "--json")
    assert (said.exit_code, '"a/' in said.stdout) == (0, False)
    assert (person.head(), synced.visible()) == before
    assert synced.sync("--allow-restructure")[0] == 0
    assert synced.get("a/other.md") == "Read [[plan]].\nmore\n"
    assert_at_rest(synced, person)


@slow
@pytest.mark.parametrize("size", [1, 5 << 20], ids=["one commit", "several"])
def test_a_folder_is_renamed_by_case_on_both_machines(synced, person, remote, tmp_path, size):
    for number in range(120):
        synced.put(f"a/in/{number}.md", f"{number}\n" * (number > 2))
    for number in range(2):
        synced.put(f"a/{number}.png", bytes([0, number]) * (size // 2 + 1))
    synced.sync()
    other = Copy(tmp_path / "laptop", ["--home", tmp_path / "other home", "--remote", remote])
    other.sync(other.folder, "--apply")
    other.put("a/new.md", "new\n")
    other.change("a/other.md", "See", "Read")
    (synced.folder / "a/in").rename(synced.folder / "a/IN")
    (synced.folder / "a").rename(synced.folder / "A")
    synced.put("A/IN/7.md", "seven\n")
    preview = synced.sync("--dry-run")[1]
    code, result = synced.sync()
    assert (code, saved(result)) == (0, {"A/": "rename", "A/IN/": "rename", "A/IN/7.md": "edit"})
    assert (saved(preview), preview["received"], preview["removed"]) == (saved(result), [], [])
    code, result = other.sync()
    assert (code, saved(result)) == (0, {"A/new.md": "create", "A/other.md": "edit"})
    synced.sync()
    for copy in (synced, other):
        assert_at_rest(copy, person)


@slow
def test_a_folder_that_cannot_be_renamed_is_still_synced(synced, person):
    (synced.folder / "a").rename(synced.folder / "A")
    synced.change("A/other.md", "See", "Read")
    code, result = synced.sync("--protect", "*.png")
    assert (code, paths(result["left_out"]), saved(result)) == (1, ["A/"], {"a/other.md": "edit"})
    assert saved(synced.sync()[1]) == {"A/": "rename"}
    assert_at_rest(synced, person)


@slow
def test_a_large_folder_moves_with_its_links_rewritten_and_the_output_stays_short(synced, person):
    def text(number, folder):
        return f"# Note {number}\n\nAll that there is to say of {number}.\n[[{folder}/0]]\n"

    for number in range(120):
        synced.put(f"old/{number}.md", text(number, "old"))
    assert len(synced.run("sync").stdout.splitlines()) < 8
    shutil.rmtree(synced.folder / "old")
    for number in range(120):
        synced.put(f"new/{number}.md", text(number, "new"))
    code, result = synced.sync()
    assert (code, [*saved(result).values()]) == (0, ["rename"] * 120)


@slow
def test_attachments_are_renamed_deleted_and_undone(synced, vault, person):
    (synced.folder / "a/그림.png").rename(synced.folder / "p.png")
    person.commit({"a/그림.png": b"\0theirs"})
    assert (synced.sync()[0], synced.files()["p.png"]) == (0, b"\0theirs")
    (synced.folder / "p.png").unlink()
    [commit] = synced.sync("--allow-restructure")[1]["commits"]
    assert synced.run("undo", commit, "--apply").exit_code == 0
    assert synced.sync()[1]["received"] == ["p.png"]


def test_an_unchanged_file_is_not_read_again_yet_no_edit_is_missed(synced, vault, person):
    file, read = synced.folder / "plan.md", scan.blob_of_file
    with patch.object(stamps.Stamps, "_now", file.stat().st_ctime_ns):
        vault.sync()  # The file system's clock has not ticked since the file was written.
    with patch.object(scan, "blob_of_file", side_effect=read) as reads:
        with patch.object(stamps.Stamps, "_now", 1 << 62):
            vault.sync()
        assert (file,) in [call.args for call in reads.call_args_list]
        reads.reset_mock()
        vault.sync()
        assert not reads.called
    status = file.stat()
    synced.change("plan.md", "one", "ONE")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [each.path for each in vault.sync().saved] == ["plan.md"]


@slow
def test_a_second_sync_of_the_home_waits_and_then_gives_up(synced, vault):
    with HomeRecord(vault.launch).alone():
        assert synced.sync("--timeout", "0.01")[1]["code"] == "folder_busy"


@slow
def test_a_write_through_a_file_that_was_open_before_its_replacement_is_kept(synced, vault, person):
    person.commit({"plan.md": PLAN.replace("one", "ONE"), "z.md": "z\n"})
    with (synced.folder / "plan.md").open("ab", buffering=0) as editor:
        link = os.link

        def late(source, target):
            if target.name == "z.md":
                editor.write(b"six\n")
            link(source, target)

        with patch("os.link", late):
            vault.sync()
    assert synced.get("plan.md") == PLAN + "six\n"
    synced.sync()
    assert synced.get("plan.md") == PLAN.replace("one", "ONE") + "six\n"


@slow
def test_a_line_appended_at_any_moment_erases_nothing(synced, vault, person):
    def append():
        with (synced.folder / "plan.md").open("ab") as file:
            file.write(b"typed\n")

    for number in range(20):
        person.commit({"plan.md": f"{number}\n{PLAN}"})
        with at_step(synced.folder, number, append) as reached:
            vault.sync()
        if not reached:
            break
        assert "typed" in synced.get("plan.md")
        vault.sync()
        assert person.read("plan.md").decode().startswith(f"{number}\n{PLAN}")
        person.commit({"plan.md": PLAN})
        vault.sync(discard=["plan.md"])
    assert 3 < number < 19


@slow
def test_an_adoption_that_is_killed_at_any_moment_ends_the_same(vaults, remote, person, tmp_path):
    person.commit({"old.md": "first\n", "theirs.md": "theirs\n"})
    head = person.commit({"old.md": "second\n"})
    for number in range(60):
        person.force_push(head)
        home = tmp_path / f"home {number}"
        own = Copy(tmp_path / str(number), ["--home", home, "--remote", remote])
        own.put("old.md", "first\n")
        own.put("mine.png", b"\0")
        with at_step(own.folder, number, int, dies=True) as reached:
            vaults(home=home, remote=remote).sync(own.folder, apply=True)
        assert own.sync(own.folder, "--apply", "--allow-restructure")[0] == 0
        assert_at_rest(own, person)
        assert (len(person.commits()), len(own.files())) == (4, 5)
        if not reached:
            break
    assert 10 < number < 59


def test_without_a_folder_it_only_sends(vault, home, remote):
    base = vault.head()
    with offline(vault):
        vault.write(request(base, create()))
    code, result = run_json("sync", "--home", home, "--remote", remote)
    assert (code, result["folder"], result["requests"][0]["action"]) == (0, None, "sent")


def test_a_conflict_that_its_sender_knows_of_is_carried_only_if_named(synced, vault, person):
    base = vault.head()
    person.commit({"README.md": "later\n"})
    assert vault.write(request(base, create(), request_id="late")).status == "conflict"
    assert synced.sync()[1]["requests"] == []
    for _ in range(2):
        assert (synced.sync("--request", "late")[0], synced.get("note.md")) == (0, "text\n")
    assert len(person.commits()) == 4


@slow
def test_a_refused_save_keeps_nothing_from_coming_in(synced, vault, person):
    synced.change("plan.md", "one", "ONE")
    person.commit({"new.md": "new\n"})
    refusal = Refused(cause="forbidden", detail="This token only reads.")
    with patch.object(vault.mirror.remote, "write", return_value=refusal):
        result = vault.sync()
    assert (result.stopped_by.code, result.received) == ("forbidden", ("new.md",))
    assert saved(synced.sync()[1]) == {"plan.md": "edit"}


@slow
def test_names_that_cannot_be_shown_or_written_stop_nothing(synced, person):
    synced.put(os.fsdecode(b"caf\xe9.md"), "latin\n")
    (synced.folder / "taken.png").mkdir()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 8\n"
    person.commit({"taken.png": "x", "a/그림.png": pointer, "fine.md": "fine\n"})
    code, result = synced.sync()
    assert (code, len(result["left_out"]), result["received"]) == (1, 3, ["fine.md"])
    assert synced.files()["a/그림.png"] == b"\0picture"
    assert synced.sync("--allow-restructure")[0] == 0
    assert len(person.commits()) == 3


@slow
def test_an_attachment_that_an_earlier_releases_refresh_kept_overwrites_nothing(copy, person):
    person.commit({"a.canvas": "first"})
    head = person.commit({"a.canvas": "second"})
    copy.put("a.canvas", "first, edited")
    copy.put(LEDGER, f'{{"format": 1, "commit": "{head}"}}')
    code, result = copy.sync(copy.folder, "--apply")
    assert (code, paths(result["held"]), person.head()) == (3, ["a.canvas"], head)
