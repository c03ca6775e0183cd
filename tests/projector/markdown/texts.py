"""Strategies for awkward notes."""

import unicodedata

from hypothesis import strategies as st

DECOMPOSED = unicodedata.normalize("NFD", "한글 메모")
BLOCKS = [
    "plain words",
    DECOMPOSED,
    "👩‍💻 at work\u2028still",
    "",
    "  ",
    "# Top",
    "## 결정",
    "### Deep ###",
    "\nUnderlined\n---",
    "\nTitle\n===",
    "```\n## Fenced\n```",
    "~~~md\n# Fenced\n\n~~~",
    "- item\n  ## Listed",
    "> # Quoted",
    "    # Indented",
]


@st.composite
def with_endings(draw, text):
    endings = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"]])))
    *lines, last = text.split("\n")
    return "".join(line + draw(endings) for line in lines) + last


@st.composite
def notes(draw):
    bom = draw(st.sampled_from(["", "\ufeff"]))
    frontmatter = draw(st.sampled_from(["", "---\n# comment\n제목: 😀\n---\n"]))
    body = "\n".join(draw(st.lists(st.sampled_from(BLOCKS), max_size=8)))
    return draw(with_endings(bom + frontmatter + body + draw(st.sampled_from(["", "\n"]))))
