"""The one scanner of link syntax: it finds a note's links, outside code, and their places."""

import html
import re
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from journal.text import folded
from projector.markdown.dialect import is_delimiter_row
from projector.markdown.document import Document, Span
from projector.markdown.frontmatter import find_frontmatter, frontmatter_end

# Every repetition is bounded or possessive, which keeps the scan linear.
# A name may end in a pair of brackets, as in `[[b [old]]]`. Any other third bracket is not the
# link's: `[who:: [[Mina]]]`, `[[[a]], [[b]]]`.
_WIKI = (
    r"\[\[(?!\[[^\[\]]*+\]\](?!\]))"
    r"(?P<wiki>(?:\[[^\[\]\n]*+\](?=\]\])|(?!\[\[|\]\]).){1,1200}+)\]\]"
)
# Dollar signs are also prices and ratings, in sentences, lists and tables.
_MATHS = (
    r"\$\$(?:(?! \| )[^$\n])++\$\$"
    r"|\$\$(?:[^$]|\$(?!\$))++(?:(?<=\n)\$\$|\$\$(?=[ \t]*+(?:[\r\n^]|\Z)))"
    r"|\$(?![\s$])(?:\\.|(?! \| )[^$\n\\])++(?<!\s)\$(?![0-9])"
)
_MATHS_IN_CELL = r"\$\$[^$\n|]++\$\$|\$(?![\s$])(?:\\.|[^$\n\\|])++(?<!\s)\$(?![0-9])"
_BRACKET = rf"\\.|(?P<run>\[+(?=\[{{4}}))|{_WIKI}|\[|\]"
_IN_PROPERTY = re.compile(_BRACKET)
_IN_PROSE = re.compile(f"{_BRACKET}|{_MATHS}")
_IN_TABLE = re.compile(f"{_BRACKET}|{_MATHS_IN_CELL}")
_DESTINATION = (
    r"(?:<(?P<angled>[^<>\n]{0,4000}+)>"
    r"|(?P<bare>(?:[^\s()\\]|[\xa0\u202f]|\\.|\([^\s()]{0,200}+\)){1,4000}+))"
)
_TITLE = r"""(?:"(?:[^"\\]|\\.){0,500}+"|'(?:[^'\\]|\\.){0,500}+'|\([^()]{0,500}+\))"""
_INLINE = re.compile(rf"\(\s{{0,20}}+{_DESTINATION}(?:\s{{1,20}}+{_TITLE})?\s{{0,20}}\)")
_LABEL = re.compile(r"\[([^\[\]]{0,999}+)\]")
_DEFINITION = re.compile(rf"\[(?P<label>(?:[^\[\]\\]|\\.){{1,999}}+)\]:[\s>]*+{_DESTINATION}")
# In a property, an address counts even if it holds spaces, or leads out of the vault.
_LOOSE = re.compile(r"\]\(<?\s*+((?:[^()<>#\"]|\([^()<>#]*+\))++)")
EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_ADDRESS = re.compile(r"^#|^mailto:|//|\.md(?:#|$)", re.I)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
ENTITY = re.compile(r"&#?\w{1,32};")
_BEFORE_ANCHOR = re.compile(r"(?:&#\w{1,8};|[^#])*+")
# What Templater, the Templates plugin or a script fills in later.
_PLACEHOLDER = re.compile(r"<%|^%[ *_-]|\{\{|\$\{")
_BACKTICKS = re.compile(r"\\?`+")

_ROLES = {"supersedes": "supersedes", "supersededby": "superseded_by"}

_Labels = dict[str, list[int]]


class Link(NamedTuple):
    target: str
    """Decoded. Empty for a link within the note."""
    anchor: str
    wiki: bool
    embed: bool
    start: int
    end: int
    """The target's place in the text; for a reference link, in its definition."""
    at: int
    """Where the link is used; -1 for a definition that nothing refers to."""
    role: str = ""
    """`supersedes` or `superseded_by`, if it stands in that property."""
    plain: bool = False
    """Written without brackets. Only in those two properties does that name a note."""


def link_key(name: str) -> str:
    """Equal for names that Obsidian takes for one: it reads a no-break space as a space."""
    return folded(name).replace("\xa0", " ").replace("\u202f", " ")


def role_of(key: str) -> str:
    return _ROLES.get(re.sub(r"[-_ ]", "", key.lower()), "")


def links_in(value: str) -> list[Link]:
    """The links in a property's value."""
    links = {link.start: link for link in _scan(value, 0, {}, _IN_PROPERTY)}
    for found in _LOOSE.finditer(value):
        address, start = found[1].rstrip(), found.start(1)
        loose = Link(unquote(address), "", False, False, start, start + len(address), start)
        links.setdefault(start, loose)
    return list(links.values())


def target_in(argument: str) -> str:
    """The target and anchor of a wikilink that was given in place of a path, or else the path."""
    link = argument.strip().removeprefix("!")
    return _before_bar(link[2:-2]) if link.startswith("[[") and link.endswith("]]") else argument


def without_targets(prose: str) -> str:
    """Leaves out embeds, addresses, and the target of a wikilink that has a display text."""
    spans = []
    for start, token, address in _brackets(prose):
        if (address or token["wiki"]) and prose.endswith("!", 0, start):
            spans.append((start - 1, (address or token).end()))
        elif address:
            spans.append(address.span())
        elif "|" in token[0]:
            spans.append((start, prose.index("|", start) + 1))
    return _without(prose, spans)


def without_wikilinks(prose: str) -> str:
    """Only their brackets stay."""
    found = _brackets(prose) if "[[" in prose else ()
    return _without(prose, (token.span("wiki") for _, token, _ in found if token["wiki"]))


def find_links(document: Document) -> list[Link]:
    text = document.text
    definitions: list[tuple[str, Link | None]] = []
    for start, end in document.definitions:
        if found := _DEFINITION.search(text, start, end):
            definitions.append((_label(found["label"]), _markdown_link(found, 0, False, at=-1)))
    links: list[Link] = []
    labels: _Labels = {label: [] for label, _ in definitions}
    if frontmatter := document.frontmatter:
        source = text[frontmatter.start : frontmatter.end]
        properties = frontmatter.properties
        for link in _scan(source, frontmatter.start, {}, _IN_PROPERTY):
            before = bisect(properties, link.start, key=lambda item: item.key_end)
            if before and link.start < properties[before - 1].end:
                link = link._replace(role=role_of(properties[before - 1].key))
            if in_single_quotes(document, link):
                link = link._replace(target=link.target.replace("''", "'"))
            links.append(link)
    for start, end in _stretches(document) if "]" in text else ():
        if text.find("]", start, end) >= 0:
            links += _scan(without_code(text[start:end]), start, labels)
    for label, defined in definitions:
        uses = labels.pop(label, ())  # The first definition of a label counts.
        if defined:
            links += [defined._replace(at=at) for at in uses] if uses else [defined]
    return sorted(links, key=lambda link: link.at)


def _stretches(document: Document) -> list[Span]:
    """The prose. Maths that opens at the end of a paragraph stays with that paragraph."""
    text, prose = document.text, document.prose
    if "$$" not in text:
        return prose
    spans: list[Span] = []
    is_open = False
    for start, end in prose:
        if is_open and spans[-1][1] == start:
            spans[-1], is_open = (spans[-1][0], end), False
        else:
            spans.append((start, end))
            is_open = text.count("$$", start, end) % 2 == 1
    return spans


def searchable(text: str) -> str:
    """Folded text in which each name occurs that the note links to, supersedes or goes by.

    Searching it is far cheaper than parsing the note, and rules out nearly every note.
    """
    head, forms = text[: frontmatter_end(text)], set()
    if "[" in text or "<" in text:
        forms |= {text, unquote(_without_entities(text)).replace("\\", ""), text.replace("''", "'")}
    if re.search("supersede|alias", head, re.I):
        # YAML may fold a name over lines, or write it with escapes.
        forms |= {head, " ".join(head.replace("''", "'").split())}
        if "\\" in head and (frontmatter := find_frontmatter(text)):
            forms.add(" ".join(value for p in frontmatter.properties for value in p.values))
    return link_key("\n".join(forms))


def in_single_quotes(document: Document, link: Link) -> bool:
    """Whether the link is in a 'quoted' YAML value, in which an apostrophe is written twice."""
    spans = document.frontmatter.single_quoted if document.frontmatter else []
    index = bisect(spans, (link.start, 0))
    return index > 0 and link.start < spans[index - 1][1]


def without_code(prose: str) -> str:
    """Blanks the code spans, keeping every offset."""
    if "`" not in prose:
        return prose
    runs = list(_BACKTICKS.finditer(prose))
    by_length: defaultdict[int, deque[int]] = defaultdict(deque)
    for run in runs:
        by_length[run[0].count("`")].append(run.end())
    parts, at = [], 0
    for run in runs:
        # A backslash escapes an opening backtick, but not a closing one.
        closers = by_length[run[0].count("`") - run[0].startswith("\\")]
        while closers and closers[0] <= run.end():
            closers.popleft()
        if run.start() >= at and closers:
            parts += [prose[at : run.start()], " " * (closers[0] - run.start())]
            at = closers[0]
    return "".join([*parts, prose[at:]])


def _tokens_of(prose: str) -> re.Pattern[str]:
    has_table = "$" in prose and "|" in prose and any(map(is_delimiter_row, prose.split("\n")))
    return _IN_TABLE if has_table else _IN_PROSE


def _brackets(
    prose: str, tokens: re.Pattern[str] | None = None
) -> Iterator[tuple[int, re.Match[str], re.Match[str] | None]]:
    """Each wikilink or other pair of brackets: where it starts, the whole wikilink or else the
    closing bracket, and the address in parentheses if one follows."""
    opened: list[int] = []
    at, tokens = 0, tokens or _tokens_of(prose)
    while token := tokens.search(prose, at):
        at = token.end()
        if token["wiki"] and not _address_follows(prose, at):
            yield token.start(), token, None
        elif token["run"]:
            opened += range(token.start(), at)
        elif token["wiki"] or token[0] == "[":
            opened.append(token.start())
            at = token.start() + 1
        elif token[0] == "]" and opened:
            if address := _INLINE.match(prose, at):
                at = address.end()
            yield opened.pop(), token, address


def _scan(
    prose: str, offset: int, labels: _Labels, tokens: re.Pattern[str] | None = None
) -> Iterator[Link]:
    """Also records in `labels` each place where the prose may refer to a definition."""
    if not labels and "]]" not in prose and not ("](" in prose and ")" in prose):
        return
    for start, token, address in _brackets(prose, tokens):
        if token["wiki"]:
            if labels:
                labels.get(_label(token["wiki"]), []).append(offset + start)
            yield from _wiki_link(token, offset)
        elif address:
            if link := _markdown_link(address, offset, prose.endswith("!", 0, start)):
                yield link
        elif not labels or ((label := _LABEL.match(prose, token.end())) and label[1]):
            continue  # This is the text of `[text][label]`. The label comes next.
        elif token.end() - start < 1000:
            labels.get(_label(prose[start + 1 : token.start()]), []).append(offset + start)


def _without(text: str, spans: Iterable[Span]) -> str:
    parts, at = [], 0
    for start, end in sorted(spans):
        parts.append(text[at:start])
        at = max(at, end)
    return "".join([*parts, text[at:]])


def _before_bar(wikilink: str) -> str:
    """In a table, the bar before a display text is escaped."""
    return wikilink.partition("|")[0].removesuffix("\\")


def _address_follows(prose: str, at: int) -> bool:
    """Tells the Markdown link `[[1]](a.md)` from a wiki link and a remark, `[[a]](draft)`."""
    found = _INLINE.match(prose, at)
    return bool(found and _ADDRESS.search(found["bare"] or found["angled"] or ""))


def _wiki_link(token: re.Match[str], offset: int) -> Iterator[Link]:
    written, _, anchor = _before_bar(token["wiki"]).partition("#")
    target = written.strip()
    anchor = "" if _PLACEHOLDER.search(anchor) else anchor
    if (target or anchor) and not _PLACEHOLDER.search(target):
        start = offset + token.start("wiki") + len(written) - len(written.lstrip())
        embed = token.string.endswith("!", 0, token.start())
        yield Link(target, anchor.strip(), True, embed, start, start + len(target), start)


def _markdown_link(found: re.Match[str], offset: int, embed: bool, at: int = 0) -> Link | None:
    group = "bare" if found["angled"] is None else "angled"
    address, start = found[group], offset + found.start(group)
    if EXTERNAL.match(address) or address in ("", "#") or _PLACEHOLDER.search(address):
        return None
    written = _BEFORE_ANCHOR.findall(address)[0] if "&#" in address else address.partition("#")[0]
    target = unquote(_without_entities(_ESCAPE.sub(r"\1", written) if "\\" in written else written))
    anchor = unquote(_without_entities(address[len(written) + 1 :]))
    return Link(target, anchor, False, embed, start, start + len(written), at or start)


def _without_entities(text: str) -> str:
    """In Markdown, unlike HTML, an entity needs its semicolon."""
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _label(text: str) -> str:
    return folded(" ".join(text.split()))
