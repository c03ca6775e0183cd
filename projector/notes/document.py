"""A note's structure as places in its text. Reading and editing both use this one parser."""

import re
from dataclasses import dataclass
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote

from projector.notes.frontmatter import Frontmatter, find_frontmatter

Span = tuple[int, int]

_MAX_LEVEL = 40
_MAX_UNMARKED_LINES = 20


def _too_deep(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Takes a line as prose. At its own limit the parser would skip the rest of the note."""
    if state.level < _MAX_LEVEL:
        return False
    state.line = line + 1
    state.push("paragraph_open", "p", 0).map = [line, state.line]
    return True


def _quote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Bounds the look ahead for a quote's lines without `>`, which is otherwise quadratic."""
    opens = blockquote(state, line, end, True)
    if silent or not opens:
        return opens
    stop, unmarked = line + 1, 0
    while stop < end and not state.isEmpty(stop):
        unmarked += not state.src.startswith(">", state.bMarks[stop] + state.tShift[stop])
        if unmarked > _MAX_UNMARKED_LINES:
            return blockquote(state, line, stop, False)
        stop += 1
    return blockquote(state, line, end, False)


# Blocks only: the inline pass is slow and gives no positions. `links.py` scans the prose itself.
_MARKDOWN = MarkdownIt("commonmark", {"inline_definitions": True, "maxNesting": _MAX_LEVEL + 5})
_MARKDOWN.disable(["inline", "text_join"])
_MARKDOWN.block.ruler.before("blockquote", "too_deep", _too_deep)
_MARKDOWN.block.ruler.at(
    "blockquote", _quote, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)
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
    headings: list[Heading] = []
    paragraphs: list[Span] = []
    definitions: list[Span] = []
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
            is_footnote = token.meta["label"].startswith("^")
            (paragraphs if is_footnote else definitions).append(span)
    return Document(text, frontmatter, tuple(headings), tuple(paragraphs), tuple(definitions))
