"""What an Obsidian canvas says of notes. Its format is JSON Canvas."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ValidationError

from journal.text import composed
from projector.checks.findings import Revision
from projector.checks.link_checks import Notes
from projector.markdown.facts import facts_of
from projector.markdown.resolve import resolve
from projector.plumbing.wording import counted, named
from projector.status.finding import Finding


class _Card(BaseModel):
    file: str = ""
    """A path from the vault's root."""
    text: str = ""


class _Canvas(BaseModel):
    nodes: list[_Card] = []


def broken_canvas(
    path: str, content: bytes, revisions: Sequence[Revision], before: Notes, after: Notes
) -> Iterator[Finding]:
    """A finding if a card shows, or links to, a note that was moved or deleted."""
    try:
        cards = _Canvas.model_validate_json(content.removeprefix(BOM_UTF8)).nodes
    except ValidationError:
        return
    kept = {revision.new_path for revision in revisions}
    gone = {
        composed(r.old_path): r.new_path for r in revisions if r.old_path and r.old_path not in kept
    }
    lost = {composed(card.file) for card in cards} & gone.keys()
    for link in (link for card in cards if "[" in card.text for link in facts_of(card.text).links):
        was, now = (resolve(path, link.target, link.wiki, n.named) for n in (before, after))
        if was and (old := composed(was[0])) in gone and now[:1] != [gone[old]]:
            lost.add(old)
    if lost:
        first = min(lost)
        fate = f"is now {named(new)}" if (new := gone[first]) else "is deleted"
        more = f", and {counted(len(lost) - 1, 'more note')} went too" if len(lost) > 1 else ""
        message = f"It names {named(first)}, which {fate}{more}. Only the user can mend a canvas."
        yield Finding("canvas_broken", path, message)
