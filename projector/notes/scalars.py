"""Where the characters of a YAML scalar's value stand in the text, and how to write others."""

import re
from typing import NamedTuple

# An anchor, a tag or a comment may come before the value.
_LEAD = re.compile(r"(?:(?:[&!]\S*+|#[^\r\n]*+)[ \t\r\n]*+)*+")
_HEADER = re.compile(r"[|>][^\r\n]*+")
# Each match stands for one character that is not a space, unless it is an escape for one.
_VISIBLE = {"'": re.compile(r"''|\S"), "": re.compile(r"\S")}
_VISIBLE['"'] = re.compile(
    r"\\u[dD][89abAB]\w\w\\u\w{4}|\\(?P<code>x\w{2}|u\w{4}|U\w{8})|\\(?P<space>[\stnvfrNLP_])|\\.|\S"
)


class Scalar(NamedTuple):
    value: str
    start: int
    end: int
    style: str
    """Its quotation mark, | or >. Empty if it is plain."""
    in_flow: bool
    """Between brackets or braces, where a comma would end it."""

    def after_lead(self, text: str) -> int:
        lead = _LEAD.match(text, self.start, self.end)
        return lead.end() if lead else self.start

    def places(self, text: str) -> dict[int, tuple[int, int]]:
        """By index into `value`. Spaces have no place, since folding lines makes and drops them."""
        start, end = self.after_lead(text), self.end
        if self.style in ("'", '"'):
            start, end = start + 1, end - 1
        elif self.style and (header := _HEADER.match(text, start, end)):
            start = header.end()
        written = _VISIBLE.get(self.style, _VISIBLE[""]).finditer(text, start, end)
        spans = (found.span() for found in written if not _is_space(found))
        indexes = (index for index, character in enumerate(self.value) if not character.isspace())
        return dict(zip(indexes, spans, strict=False))

    def escaped(self, part: str) -> str:
        """`part` as it is written within this scalar's quotation marks."""
        if self.style == '"':
            return re.sub(r'["\\]', r"\\\g<0>", part)
        return part.replace("'", "''") if self.style == "'" else part


def _is_space(found: re.Match[str]) -> bool:
    if found.lastgroup == "code":
        return chr(int(found["code"][1:], 16)).isspace()
    return found.lastgroup == "space"
