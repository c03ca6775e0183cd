"""Assembles chosen notes into one text for the start of a conversation."""

from collections.abc import Sequence

from journal.errors import VaultError
from journal.permissions import matches
from journal.request import Frozen
from projector.mirror.snapshot import UNREADABLE, Snapshot, misnamed_remark, note_text
from projector.plumbing.fitting import within
from projector.plumbing.wording import named
from projector.views.reply import framed

MIN_BUDGET = 1000
_LIST_SHARE = 5
"""Each list of note names may use at most the budget divided by this number."""


class Context(Frozen):
    commit: str
    project: str | None
    notes: tuple[str, ...]
    left_out: tuple[str, ...]
    """Whole notes that did not fit the budget."""
    missing: tuple[str, ...]
    """Paths and globs that name no note."""
    unreadable: tuple[str, ...]
    misnamed: int = 0
    """Notes that a glob chose, but whose paths cannot be shown."""
    warning: str | None
    text: str
    """The same commit and notes always give the same bytes, so that prompt caching works."""


def assemble(
    snapshot: Snapshot,
    patterns: Sequence[str],
    project: str | None,
    budget: int | None,
    warning: str | None,
) -> Context:
    """Earlier patterns come first, and have first claim on the budget."""
    if budget is not None and budget < MIN_BUDGET:
        raise VaultError("usage", f"The budget must be at least {MIN_BUDGET} characters.")
    blocks, missing, unreadable = _collect(snapshot, patterns)
    misnamed = _misnamed(snapshot, patterns)
    room = budget // _LIST_SHARE if budget else None
    opening = [f"commit: {snapshot.commit}", *filter(None, [warning, misnamed_remark(misnamed)])]
    if blocks:
        opening.append("The user chose these notes from their vault as your standing context.")

    def closing(left_out: Sequence[str]) -> list[str]:
        lists = {
            "Left out for length; get them with vault_read at this commit": left_out,
            "Chosen, but not found in the vault": missing,
            "Chosen, but not UTF-8 or over 1 MiB": unreadable,
        }
        return [_listed(label, names, room) for label, names in lists.items() if names]

    left_out: list[str] = []
    if budget and _length([*opening, *blocks.values(), *closing([])]) > budget:
        used, paths = _length(opening), list(blocks)
        for index, path in enumerate(paths):
            grown = used + _length([blocks[path]])
            # Room is kept for naming every later note too, in case none of them fits.
            if grown < budget and (
                grown + _length(closing([*left_out, *paths[index + 1 :]])) <= budget
            ):
                used = grown
            else:
                left_out.append(path)
    for path in left_out:
        del blocks[path]
    return Context(
        commit=snapshot.commit,
        project=project,
        notes=tuple(blocks),
        left_out=tuple(left_out),
        missing=tuple(missing),
        unreadable=tuple(unreadable),
        misnamed=len(misnamed),
        warning=warning,
        text="\n".join([*opening, *blocks.values(), *closing(left_out), ""]),
    )


def _collect(
    snapshot: Snapshot, patterns: Sequence[str]
) -> tuple[dict[str, str], list[str], list[str]]:
    chosen: dict[str, str] = {}
    missing, unreadable, blocks = [], [], {}
    for pattern in dict.fromkeys(patterns):
        exact = snapshot.note(pattern) or snapshot.note(f"{pattern}.md")
        found = [exact] if exact else [n for n in snapshot.notes.items() if matches(n[0], pattern)]
        chosen |= found
        if not found and not any(map(snapshot.store.hides, (pattern, f"{pattern}.md"))):
            missing.append(pattern)
    for path, blob in chosen.items():
        try:
            text = note_text(path, snapshot.store.get(blob).data)
        except VaultError as error:
            if error.code not in UNREADABLE:
                raise
            unreadable.append(path)
        else:
            # Line endings are normalised, so that changing them does not invalidate the prompt
            # cache.
            text = text.removeprefix("\ufeff").replace("\r\n", "\n")
            blocks[path] = f"\nnote: {named(path)}\n{framed(text, 'context')}"
    return blocks, missing, unreadable


def _misnamed(snapshot: Snapshot, patterns: Sequence[str]) -> list[str]:
    globs = [p for p in patterns if not (snapshot.note(p) or snapshot.note(f"{p}.md"))]
    paths = snapshot.misnamed if globs else []
    return [path for path in paths if any(matches(path, glob) for glob in globs)]


def _listed(label: str, names: Sequence[str], room: int | None) -> str:
    line, rest = f"\n{label}:", f" and {len(names):,} more"
    shown = [f" {named(name)}" for name in names]
    if room and _length([line + "".join(shown)]) > room:
        shown = within(shown, room - _length([line + rest]), lambda name: _length([name]) - 1)
        shown.append(f" and {len(names) - len(shown):,} more")
    return line + "".join(shown)


def _length(lines: Sequence[str]) -> int:
    """The length in UTF-16 units, which is how Claude Code counts. Line endings are included."""
    return sum(len(line.encode("utf-16-le", "surrogatepass")) // 2 + 1 for line in lines)
