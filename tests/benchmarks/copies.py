"""How often the warnings are right: python -m tests.benchmarks.copies NOTES_DIR

It plants the facts of planted.txt among the notes and corrects one copy of each. Then it makes
ordinary edits to the notes, of which none should be warned of.
"""

import argparse
import random
import re
import tempfile
from pathlib import Path

from mcp_server import open_vault
from tests.support.person import bare_repository
from tests.support.requests import change, create, replace, save

CODES = ("stale_copy", "undone_text", "duplicate")
_REWORDINGS = """use:employ can:may create:make also:too show:display need:require The:This You:We
    Use:Try When:If 사용:이용 방법:방식 경우:상황 가능:허용 필요:요구 데이터:자료
    때문에:까닭에 의미:뜻 여러:다수의 이용:활용
    문제:결함 발생:생성 알고리즘:기법 프로그램:소프트웨어 하지만:그러나"""
_ADDITIONS = ("Checked again on 2026-03-02.", "- [ ] 예제 3개 더 찾기", "See the Wiki for more.")


def planted():
    """Each fact's note, its old and new text, and the notes of its copies; and all their lines."""
    facts, lines = [], {}
    text = Path(__file__).with_name("planted.txt").read_text("utf-8").partition("\n")[2]
    for block in text.strip().split("\n\n"):
        first, correction, *copies = block.split("\n")
        own = dict(row.split(": ", 1) for row in (first, *copies))
        lines |= own
        facts.append((next(iter(own)), *correction.split(" -> "), list(own)[1:]))
    return facts, lines


def named_copies(vault):
    """The copies that were named, those that were missed, and the other notes that were named."""
    facts, lines = planted()
    save(vault, *(create(path, f"# {Path(path).stem}\n\n{line}\n") for path, line in lines.items()))
    vault.search("copy")
    found, missed, others = [], [], []
    for path, old, new, copies in facts:
        outcome = save(vault, change("edit", path, old=old, content=new))
        said = " ".join(w.message for w in outcome.warnings if w.code == "stale_copy")
        named = re.findall(r'"([^"]+)" line', said)
        found += [copy for copy in copies if copy in named]
        missed += [copy for copy in copies if copy not in named]
        others += [each for each in named if each not in copies]
    return found, missed, others


def _edited(kind, text, chance):
    """The text before and after an ordinary edit. None if this note has no place for one."""
    if kind == "append":
        return text, f"{text}\n{chance.choice(_ADDITIONS)}\n"
    if kind == "tick":
        text = text if "- [ ]" in text else f"{text}\n- [ ] Review by 2026-04-01 with Mina\n"
        return text, text.replace("- [ ]", "- [x]", 1)
    if kind == "reword":
        pairs = dict(pair.split(":") for pair in _REWORDINGS.split())
        places = list(re.finditer(rf"\b({'|'.join(pairs)})(?![a-z])", text))
    else:
        places = list(re.finditer(r"\b[A-Za-z]{5,}\b|[가-힣]{3,}", text))
    if not places:
        return None
    word = (place := chance.choice(places))[0]
    other = pairs[word] if kind == "reword" else word[0] + word[2] + word[1] + word[3:]
    changed = text[: place.start()] + other + text[place.end() :]
    return None if other == word else (text, changed) if kind == "reword" else (changed, text)


def false_warnings(vault, notes, count, seed):
    chance, warned, made = random.Random(seed), [], 0
    for path in chance.sample(sorted(notes), len(notes)):
        kind = ("reword", "tick", "append", "typo")[made % 4]
        if made < count and (edit := _edited(kind, notes[path], chance)):
            save(vault, replace(path, edit[0]))
            outcome = save(vault, replace(path, edit[1]))
            assert outcome.status == "committed", outcome
            made += 1
            warned += [(kind, w.message) for w in outcome.warnings if w.code in CODES][:1]
    assert made == count
    return warned


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        remote = bare_repository(Path(folder, "remote.git"))
        with open_vault(home=Path(folder, "home"), remote=remote) as vault:
            paths = vault.import_folder(options.notes, apply=True).notes
            notes = {
                path: vault.mirror.store.content(blob).decode()
                for path, blob in vault.launch.view().snapshot.notes.items()
                if path in paths
            }
            found, missed, others = named_copies(vault)
            warned = false_warnings(vault, notes, 100, options.seed)
    print(f"{len(found)} of {len(found) + len(missed)} copies named, and {len(others)} other notes")
    print(f"{len(warned)} of 100 ordinary edits warned of")
    print(*(f"missed {path}" for path in missed), *(f"also {p}" for p in others), *warned, sep="\n")


if __name__ == "__main__":
    main()
