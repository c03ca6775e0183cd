from tests.support.person import git_bytes, tree_paths
from tests.support.requests import change, save


def test_an_edited_attachment_follows_its_folders_move(vaults, remote, person, tmp_path):
    person.commit({"P/n.md": "![](img/i.png)", "P/img/i.png": b"\0one"})
    vault, folder = vaults(remote=remote, allow_restructure=True), tmp_path / "folder"
    vault.sync(folder, apply=True)
    save(vault, change("move", "P", to="Z"))
    (folder / "P/img/i.png").write_bytes(b"\0two, and longer")
    assert vault.sync().held == ()
    assert git_bytes("show", "main:Z/img/i.png", cwd=remote) == b"\0two, and longer"
    assert "P/img/i.png" not in tree_paths(remote, "main") and not (folder / "P").exists()
    assert (folder / "Z/img/i.png").read_bytes() == b"\0two, and longer"
