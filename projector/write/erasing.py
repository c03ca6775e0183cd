"""What a change erases without quoting it."""

from contextlib import suppress

from journal.errors import VaultError
from journal.request import Change, Delete, Properties, Replace, Restore, Section
from journal.text import composed, quoted
from projector.markdown.document import Span
from projector.markdown.edits import section_span
from projector.markdown.frontmatter import find_frontmatter
from projector.markdown.properties import set_properties

ERASING = (Replace, Restore, Delete, Section, Properties)


def erased_spans(text: str, change: Change) -> list[Span]:
    """The parts of a note that `change` takes the place of."""
    with suppress(VaultError):  # A change that does not apply erases nothing.
        match change:
            case Replace() | Restore() | Delete():
                return [(0, len(text))]
            case Section():
                return [section_span(text, change.heading, change.content)]
            case Properties():
                old, new = _values(text), _values(set_properties(text, change.properties or {}))
                shortened = set(map(composed, change.remove or {}))
                return [
                    span
                    for key, (span, value) in old.items()
                    if key in shortened or key not in new or new[key][1] != value
                ]
    return []


def erased_text(text: str, change: Change) -> str:
    """Blank lines after a section are no part of it: they change when another is added."""
    return "\n".join(text[start:end].rstrip() for start, end in erased_spans(text, change))


def erased_part(change: Change) -> str:
    """Names it at the start of a sentence."""
    if isinstance(change, Section):
        return f"The section {quoted(change.heading, 80)} of {quoted(change.path)}"
    return f"{'A property of ' * isinstance(change, Properties)}{quoted(change.path)}"


def _values(text: str) -> dict[str, tuple[Span, str]]:
    frontmatter = find_frontmatter(text)
    spans = ((p.key, (p.key_end, p.end)) for p in (frontmatter.properties if frontmatter else ()))
    return {composed(key): (span, text[slice(*span)]) for key, span in spans}
