"""The addresses in a note's HTML tags, such as `<img src>`. Only a move looks at them."""

import html
import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from projector.markdown.document import Document, body_start
from projector.markdown.links import EXTERNAL, Link, without_code

_ATTRIBUTE = re.compile(
    r"""\s++([\w:.-]++)(?:\s*+=\s*+(?:"([^"]{0,4000}+)"|'([^']{0,4000}+)'|([^\s"'<>]++)))?"""
)
_OPENING = re.compile(r"(?<!\\)<(?:a|img|source|video|audio|track|embed|iframe)(?=\s)", re.I)
# What follows is a query or a fragment.
_PATH = re.compile(r"\s*+((?:&#\w++;|[^?#])*+)")
_PATH_IN_SET = re.compile(r"([^\s,?#]++)\S*+[^,]*+")


def html_links(document: Document) -> Iterator[Link]:
    if not _OPENING.search(document.text):
        return
    text = _without_any_code(document)
    for opening in _OPENING.finditer(text, body_start(text, document.frontmatter)):
        at = opening.end()
        while attribute := _ATTRIBUTE.match(text, at):
            at, name, value = attribute.end(), attribute[1].lower(), attribute.lastindex or 1
            if value > 1 and name == "srcset":
                yield from _links(_PATH_IN_SET.finditer(text, *attribute.span(value)))
            elif value > 1 and name in ("src", "href", "poster"):
                yield from _links(filter(None, [_PATH.match(text, *attribute.span(value))]))


def written_in_html(target: str, written: str) -> str:
    """`written` is the address that it replaces."""
    if re.search(r"%[89A-Fa-f][0-9A-Fa-f]", written):
        return quote(target)
    unsafe = r"""[%#&'",]""" if " " in written else r"""[%#&'",\s]"""
    return re.sub(unsafe, lambda found: quote(found[0]), target)


def _links(paths: Iterator[re.Match[str]]) -> Iterator[Link]:
    for found in paths:
        if (written := found[1].rstrip()) and not EXTERNAL.match(written):
            start, target = found.start(1), unquote(html.unescape(written))
            yield Link(target, "", False, True, start, start + len(written), start)


def _without_any_code(document: Document) -> str:
    """Blanks code blocks and code spans, keeping every offset."""
    text, code = document.text, set(document.code)
    parts, at = [], 0
    for start, end in sorted([*code, *document.prose]):
        kept = " " * (end - start) if (start, end) in code else without_code(text[start:end])
        parts += [text[at:start], kept]
        at = end
    return "".join([*parts, text[at:]])
