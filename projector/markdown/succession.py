"""The notes that `supersedes` and `superseded_by` name, by link or by plain name."""

import re
from collections.abc import Iterator

from projector.markdown.document import Document
from projector.markdown.frontmatter import Scalar
from projector.markdown.links import Link, links_in, role_of
from projector.markdown.properties import as_json, inline

# What a template or a person leaves in a property to say that it names no note.
_NO_NOTE = re.compile(r"[-\u2013\u2014\[\]\s]*|false|no|none|null|n/a|없음", re.I)


def succession_of(document: Document, links: list[Link]) -> dict[Link, Scalar | None]:
    """Gives each with the scalar that holds it, if any. `links` are all of the note's links."""
    found: dict[Link, Scalar | None] = {}
    written: set[int] = set()
    for item in document.frontmatter.properties if document.frontmatter else ():
        for scalar in item.scalars if (role := role_of(item.key)) else ():
            written.update(range(scalar.start, scalar.end))
            places = scalar.places(document.text)
            for link in _named_in(scalar.value):
                if link.start in places and link.end - 1 in places:
                    start, end = places[link.start][0], places[link.end - 1][1]
                    found[link._replace(start=start, end=end, at=start, role=role)] = scalar
    # Unquoted, [[name]] is a list within a list, and so is no scalar's value.
    found |= {link: None for link in links if link.role and link.start not in written}
    named = (link for link in found if not _NO_NOTE.fullmatch(link.target))
    return {link: found[link] for link in sorted(named, key=lambda link: link.start)}


def reads_as_name(target: str) -> bool:
    """Whether `target`, written without brackets, is read back as that name."""
    return [(k.target, k.plain) for k in _named_in(target)] == [(target, True)] and not (
        _NO_NOTE.fullmatch(target)
    )


def renamed_in(text: str, link: Link, scalar: Scalar, written: str) -> tuple[int, int, str]:
    """The stretch of `text` to replace, and with what, for `link` to be `written` instead."""
    if link.plain and not scalar.style:
        value = written + " ".join(text[link.end : scalar.end].split())
        if inline(value) != value or (scalar.in_flow and re.search(r"[][{},:?]", value)):
            return scalar.after_lead(text), scalar.end, as_json(value)
    return link.start, link.end, scalar.escaped(written)


def _named_in(value: str) -> Iterator[Link]:
    """The links in `value`, or else all of it as a plain name. Places count from its start."""
    yield from (links := links_in(value))
    if not links:
        name, suffix, anchor = value.partition(".md#")
        target, start = (name + suffix[:-1]).strip(), len(value) - len(value.lstrip())
        yield Link(target, anchor, True, False, start, start + len(target), start, plain=True)
