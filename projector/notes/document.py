"""A note's structure as places in its text. Reading and editing both use this one parser."""

import re
from dataclasses import dataclass
from itertools import accumulate

from markdown_it import MarkdownIt

from projector.notes.frontmatter import Frontmatter, find_frontmatter

Span = tuple[int, int]

# Blocks only: the inline pass is slow and gives no positions. `links.py` scans the prose itself.
_MARKDOWN = MarkdownIt("commonmark", {"inline_definitions": True}).disable(["inline", "text_join"])
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    line: int
    start: int
    body_start: int
    nested: bool
    """Inside a list or quote: it can be linked to, but starts no section."""


@dataclass(frozen=True)
class Document:
    text: str
    frontmatter: Frontmatter | None
    headings: tuple[Heading, ...]
    paragraphs: tuple[Span, ...]
    definitions: tuple[Span, ...]
    """Of reference links."""

    @property
    def prose(self) -> list[Span]:
        """All that is neither code, HTML nor frontmatter, in order."""
        return sorted([*self.paragraphs, *((h.start, h.body_start) for h in self.headings)])


def split_lines(text: str) -> list[str]:
    """With their endings. Unlike `str.splitlines`, only at the endings that Markdown knows."""
    return _LINE.findall(text)


def body_start(text: str, frontmatter: Frontmatter | None) -> int:
    return frontmatter.body_start if frontmatter else int(text.startswith("\ufeff"))


def parse(text: str) -> Document:
    frontmatter = find_frontmatter(text)
    start = body_start(text, frontmatter)
    offsets = list(accumulate(map(len, split_lines(text[start:])), initial=start))
    first_line = text.count("\n", 0, start) + 1
    headings, paragraphs, definitions = [], [], []
    tokens = _MARKDOWN.parse(text[start:])
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        span = offsets[token.map[0]], offsets[min(token.map[1], len(offsets) - 1)]
        if token.type == "heading_open":
            title, line = " ".join(tokens[index + 1].content.split()), first_line + token.map[0]
            headings.append(Heading(int(token.tag[1]), title, line, *span, token.level > 0))
        elif token.type == "paragraph_open":
            paragraphs.append(span)
        elif token.type == "definition":
            definitions.append(span)
    return Document(text, frontmatter, tuple(headings), tuple(paragraphs), tuple(definitions))
