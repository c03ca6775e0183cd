import random

import pytest

from projector.notes import edits, outline
from projector.notes.document import parse
from tests.projector.notes.texts import BLOCKS

PLAIN = ["- line", "words", "", "", "## Added", "#tag", "| a | b |", "|-|-|", "> said", "    code"]
TRICKY = [
    *BLOCKS,
    *["```", "~~~", "$$", "a $$", "%%", "a %%", "<div>", "<!--", "-->", "<!A", "<pre>", "</pre>"],
    *["---", "===", "-", "...", "- # In", "[^1]: a", "[a]: b", '"c', "a\rb", "#", " # One", "1."],
]


def test_an_adjusted_outline_is_the_parsed_one(rounds=6_000):
    draw, adjusted = random.Random(1), 0
    for _ in range(rounds):
        ending = draw.choice(["\n", "\n", "\r\n"])
        lines = draw.choices([*TRICKY, *PLAIN * 3, *["# Top"] * 9], k=draw.randrange(1, 14))
        old = outline._parsed(ending.join(lines))
        for _ in range(3):
            at = draw.randrange(len(lines) + 1)
            lines[at : at + draw.randrange(3)] = draw.choices(PLAIN * 20 + TRICKY, k=2)
            text = ending.join(lines)
            if not (old := outline._adjusted(old, text)):
                break
            adjusted += 1
            assert old.headings == parse(text).headings, text
    assert adjusted > rounds // 10


@pytest.mark.parametrize("after", ["", "\n## After\n\nText.\n"])
@pytest.mark.parametrize("line", ["- One more.", "### Today\n\n`Code` too.", "| a | b |"])
def test_many_appends_parse_the_note_once(monkeypatch, line, after):
    text = "# Top\n\n$$\nx\n$$\n\n" + "```\n# No\n```\n\n" * 50 + "## Log\n\n- First.\n" + after
    sizes = []
    monkeypatch.setattr(outline, "parse", lambda text: sizes.append(len(text)) or parse(text))
    for _ in range(20):
        text = edits.append(text, line, "Log")
    assert text.count(line) == 20
    assert sum(size > 500 for size in sizes) <= 1
