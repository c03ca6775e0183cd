"""Finds the objects that a local remote lacks, and puts back those that this machine has."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from journal.text import one_line
from projector.git.inspection import Inspection, Source
from projector.git.objects import BLOB
from projector.launch import Launch
from projector.plumbing.files import rename
from projector.plumbing.progress import Progress
from projector.plumbing.wording import counted, shell_word
from projector.remotes.local import LocalRemote

SET_ASIDE = "damaged"
"""The folder in the repository that takes its damaged files."""

# Git does without these, and they may list what was in a damaged file.
_DERIVED = ("pack/multi-pack-index*", "info/commit-graph*", "info/packs")


@dataclass(frozen=True)
class Damage:
    remote: LocalRemote
    branch_ref: str
    found: Inspection

    @property
    def work(self) -> str:
        """What mending does, to follow "would"."""
        lacking, files = self.found.lacking, self.found.files
        work = [f"put back {counted(len(lacking), 'object')}"] * bool(lacking)
        aside = self.remote.path / SET_ASIDE
        work += [f"move {counted(len(files), 'damaged file')} to {aside}"] * bool(files)
        return " and ".join(work)

    @property
    def cure(self) -> str:
        if not (lost := self.found.lost):
            return f"It is damaged, and nothing is lost: `journal replay --apply` will {self.work}."
        path, (first, ref) = self.remote.path, next(iter(lost.items()))
        fault = (
            f"It cannot give {counted(len(lost), 'object')} that {one_line(ref)} needs, such as "
            f"{first}, and this machine has no copy."
        )
        copy = f"`git pack-objects --all {shell_word(str(path / 'objects' / 'pack' / 'pack'))}`"
        if ref == self.branch_ref:
            otherwise = (
                f"close the clients, move {path} away and run `journal replay --apply`. That makes "
                "it anew from what this machine has fetched or written, so keep the old one."
            )
        else:
            drop = f"`git update-ref -d {shell_word(one_line(ref))}`"
            otherwise = f"give up that ref with {drop} in {path}, and run `journal verify` again."
        return (
            f"{fault} If you can, run {copy} in a clone that is up to date, and then "
            f"`journal replay --apply`. Otherwise {otherwise}"
        )

    def mend(self, patience: float) -> None:
        """Adds before it takes away, so it can be interrupted and run again."""
        self.remote.put_back(filter(None, map(self.found.spare, self.found.lacking)), patience)
        self.found.close()
        # Beyond a lost object, the walk could not tell what else the damaged files are needed for.
        if self.found.files and not self.found.lost:
            objects = self.remote.path / "objects"
            derived = [path for pattern in _DERIVED for path in objects.glob(pattern)]
            files = [
                path for file in self.found.files for path in file.parent.glob(f"{file.stem}*")
            ]
            _set_aside([*derived, *files], self.remote.path)


@contextmanager
def damage_of(target: Launch, source: Launch, progress: Progress) -> Iterator[Damage | None]:
    """None if the target's remote is sound, not there, or on a host, which checks its own."""
    remote = target.mirror.remote
    if not isinstance(remote, LocalRemote) or not remote.is_repository():
        yield None
        return
    branch_ref, tips = remote.tips(target.mirror.branch.name, target.mirror.patience)
    spares = [
        spare
        for side in ([target] if target is source else [target, source])
        for spare in _spares(side)
    ]
    with closing(Inspection(remote.path, spares)) as found:
        found.walk(tips, progress)
        found.close()
        damaged = found.files or found.lacking or found.lost
        yield Damage(remote, branch_ref, found) if damaged else None


def _spares(side: Launch) -> list[Source]:
    def journaled(object_id: str) -> tuple[int, bytes]:
        with side.journal.reading() as transaction:
            return BLOB, transaction.content(object_id)

    store = side.mirror.open()[0]
    return [lambda object_id: store.get(object_id)[1:], journaled]


def _set_aside(paths: Sequence[Path], repository: Path) -> None:
    folder = repository / SET_ASIDE / secrets.token_hex(4)
    for path in paths:
        if path.exists():
            place = folder / path.relative_to(repository / "objects")
            place.parent.mkdir(parents=True, exist_ok=True)
            rename(path, place)
