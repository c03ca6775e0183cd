"""The owner's editor, which stays open on the folder that `sync` works in."""

from tests.simulation.oracle import require

_ANCHOR = b"See [["


class Editor:
    """It only adds lines, each of them once."""

    def __init__(self, folder):
        self.folder = folder
        self.typed = []
        self._buffers = {}

    def look(self):
        """It notices a change at once, and keeps showing a file that has gone."""
        self._buffers |= {file: file.read_bytes() for file in sorted(self.folder.glob("[a-c].md"))}

    def type(self, rng, mark):
        """Returns what happened, if anything did."""
        self.look()
        if not (files := [file for file, text in self._buffers.items() if _ANCHOR in text]):
            return None
        file, line = rng.choice(files), b"typed " + mark.encode()
        text, was_there = self._buffers[file], file.exists()
        ending = b"\r\n" if b"\r" in text else b"\n"
        draft = rng.choice([file, self.folder / ".draft"])
        draft.write_bytes(text.replace(_ANCHOR, line + ending + _ANCHOR, 1))
        draft.replace(file)
        self.typed.append(line)
        self.look()
        return "typed" if was_there else "typed into a file that was away"

    def visible(self):
        return {file.name: file.read_bytes() for file in self.folder.glob("[!.]*")}

    def check(self, host):
        """At any moment, each line is in the folder or has reached the host."""
        kept = [file.read_bytes() for file in self.folder.rglob("*") if file.is_file()]
        kept += [data for version in host.versions.values() for data in version.files.values()]
        lost = set(self.typed).difference(*(data.splitlines() for data in set(kept)))
        require(not lost, "of sync", f"the editor's {sorted(lost)} is gone")
        require(all(name.endswith(".md") for name in self.visible()), "of sync", "a draft shows")

    def check_at_rest(self, host, result):
        """After a sync with no faults, only what it names differs from the head."""
        self.check(host)
        require(not list(self.folder.glob(".*/*")), "of sync", "a file was left aside")
        named = {item.path for item in (*result.held, *result.left_out, *result.still_left_out)}
        mine, theirs = self.visible(), host.versions[host.head].files
        for path in {*mine, *theirs} - named:
            same = mine.get(path, b"-").splitlines() == theirs.get(path, b"-").splitlines()
            require(same or path[0] == ".", "of sync", f"{path} is not as the head has it")
