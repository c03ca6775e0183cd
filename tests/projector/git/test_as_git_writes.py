"""Repositories and files as Git, Git LFS and Windows really leave them."""

import io
from pathlib import Path

import pytest
from dulwich.pack import write_pack_index_v2

from projector.git.packs import index_of
from projector.plumbing.files import rename
from tests.support.commands import run
from tests.support.person import git
from tests.support.requests import change, create, said, save

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"


@pytest.mark.parametrize("op", ["append", "replace"])
def test_a_pointer_is_not_edited(vault, person, op):
    person.commit({"big.md": POINTER})
    assert said(save(vault, change(op, "big.md", content="x"))) == ("rejected", "lfs_pointer")


@pytest.mark.parametrize("command", ["backup", "export"])
def test_copies_say_what_they_lack(remote, person, tmp_path, command):
    person.commit({"photo.png": POINTER, "about.md": f"A pointer:\n\n{POINTER}"})
    result = run(command, tmp_path / "copy.zip", "--remote", remote)
    assert "1 file kept in Git LFS, such as photo.png" in result.stdout
    assert result.exit_code == 1


def test_a_commits_encoding_is_honoured(vault, remote, person):
    who = "홍길동 <a@example.invalid> 1700000000 +0900"
    tree = git("rev-parse", "main^{tree}", cwd=remote)
    text = f"tree {tree}\nparent {person.head()}\nauthor {who}\ncommitter {who}\nencoding EUC-KR\n"
    data = f"{text}\n결정\n".encode("euc-kr")
    made = git("hash-object", "-wt", "commit", "--stdin", cwd=remote, input=data)
    git("update-ref", "refs/heads/main", made, cwd=remote)
    commit = vault.mirror.store.commit(vault.head())
    assert (commit.author, commit.message.strip()) == ("홍길동", "결정")


def test_an_incremental_multi_pack_index_is_passed_over(vault, remote):
    git("repack", "-adq", "--write-midx", cwd=remote)
    chain = remote / "objects" / "pack" / "multi-pack-index.d"
    chain.mkdir()
    (chain / "multi-pack-index-chain").write_bytes(b"")
    assert {save(vault, create(f"{n}.md")).status for n in range(20)} == {"committed"}
    assert git("fsck", "--strict", "--no-dangling", cwd=remote) == ""


@pytest.mark.parametrize("refusals", [3, 1000])
def test_a_rename_outwaits_a_scanner_but_not_for_ever(tmp_path, monkeypatch, refusals):
    replace, tries = Path.replace, []

    def held(source, target):
        tries.append(source)
        if len(tries) <= refusals:
            raise PermissionError
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    (tmp_path / "a").touch()
    if refusals == 3:
        rename(tmp_path / "a", tmp_path / "b")
    else:
        with pytest.raises(PermissionError):
            rename(tmp_path / "a", tmp_path / "b")
    assert (tmp_path / "b").exists() == (refusals == 3)


def test_utf16_is_refused_with_its_cure(vault, person, tmp_path):
    (tmp_path / "note.md").write_text("결정", "utf-16")
    assert "-Encoding UTF8" in run("write", "a.md", "--file", tmp_path / "note.md").output
    person.commit({"wide.md": "결정".encode("utf-16")})
    assert "Save it as UTF-8" in save(vault, change("append", "wide.md", content="x")).message


def test_a_pack_index_is_as_dulwich_writes_it_also_past_two_gigabytes():
    places = [12, (1 << 31) - 1, 1 << 31, 1 << 40]
    rows = [(bytes([250 - 80 * n]) * 20, place, n) for n, place in enumerate(places)]
    write_pack_index_v2(theirs := io.BytesIO(), sorted(rows), bytes(20))
    assert index_of(rows, bytes(20)) == theirs.getvalue()
