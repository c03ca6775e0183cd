"""Keeps a write of one exported file from erasing what the vault has gained since."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from journal.errors import VaultError
from journal.text import composed, quoted
from projector.git.objects import make_blob
from projector.launch import Launch
from projector.mirror.mirror import Mirror
from projector.mirror.snapshot import Snapshot
from projector.plumbing.wording import shell_word
from projector.status.outcome import Outcome
from projector.transfer.folder import same_lines
from projector.transfer.home_record import HomeRecord
from projector.transfer.ledger import Ledger, Origin, is_export


@dataclass(frozen=True)
class ExportedFile:
    mirror: Mirror
    ledger: Ledger
    own_path: str

    @staticmethod
    def find(file: Path, mirror: Mirror) -> "ExportedFile | None":
        """None if the file is in no export of this vault."""
        file = file.resolve()
        if folder := next(filter(is_export, file.parents), None):
            try:
                ledger = Ledger(folder, mirror)
            except VaultError as error:
                if error.code != "commit_not_found":
                    raise
                return None
            return ExportedFile(mirror, ledger, composed(file.relative_to(folder).as_posix()))
        return None

    def conflict(self, head: str, path: str, text: str, request_id: str | None) -> Outcome | None:
        """The answer if `text` would replace a version that the export never had."""
        origin, found = self.ledger.origin(path), Snapshot(self.mirror.store, head).note(path)
        own = self.ledger.origin(self.own_path)
        if own.blob and composed(self.ledger.place(own, head)) == composed(path):
            origin = own  # The vault may have moved the note that this file stands for.
        if found:
            now = self.mirror.store.get(found[1]).data
            if same_lines(now, text.encode()) or same_lines(now, self.ledger.content(origin)):
                return None
        elif not origin.blob:
            return None
        return Outcome(
            status="conflict",
            code="stale_export",
            request_id=request_id,
            head=head,
            overlap=(path,),
            vault=self.mirror.remote.name,
            message=f"Nothing was saved: {quoted(path)} has changed in the vault since this file "
            "was exported. To keep both changes, run "
            f"`journal sync {shell_word(str(self.ledger.folder))}`.",
        )

    def saved(self, launch: Launch, commit: str, path: str, text: str) -> None:
        """Makes the saved text the origin of the file's next edits."""
        if composed(path) != self.own_path:
            return
        # If the folder is busy or read-only, the next check-in merges instead.
        with suppress(OSError, VaultError), HomeRecord(launch).alone():
            ledger = Ledger(self.ledger.folder, self.mirror)  # A sync may have written it since.
            if not (ledger.entries.sending or ledger.entries.refreshing):
                blob = make_blob(text.encode()).id
                origin = Origin(commit=commit, path=path, blob=blob, text=text)
                ledger.agree({self.own_path: origin}, commit)
                ledger.save()
