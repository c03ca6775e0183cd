"""Measures search recall on a SQuAD-format file: python -m tests.benchmarks.recall FILE.json

Each distinct paragraph becomes a note with a number for its name and the paragraph as its whole
text. The article's title is left out, since questions often repeat it. A question is asked as
written, and counts as recalled when its own paragraph is among the first hits.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from journal.request import MAX_CHANGES
from mcp_server import open_vault
from tests.support.person import bare_repository
from tests.support.requests import create, save


def load(file):
    """The notes' paths by text, and each question with the path that answers it."""
    paths, questions = {}, []
    for article in json.loads(file.read_text(encoding="utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            path = paths.setdefault(paragraph["context"], f"p{len(paths):06}.md")
            answerable = (qa for qa in paragraph["qas"] if not qa.get("is_impossible"))
            questions += [(qa["question"], path) for qa in answerable]
    return paths, questions


def ask(paths, questions):
    """The first five paths found for each question, in a vault made for the purpose."""
    changes = [create(path, text + "\n") for text, path in paths.items()]
    with tempfile.TemporaryDirectory() as folder:
        remote = bare_repository(Path(folder, "remote.git"))
        with open_vault(home=Path(folder, "home"), remote=remote) as vault:
            for start in range(0, len(changes), MAX_CHANGES):
                outcome = save(vault, *changes[start : start + MAX_CHANGES])
                if outcome.status != "committed":
                    raise SystemExit(f"Could not save the notes: {outcome}")
            return [[h.path for h in vault.search(q, limit=5).hits] for q, _ in questions]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print the questions not recalled")
    options = parser.parse_args()
    paths, questions = load(options.file)
    if not questions or options.questions < 1:
        parser.error("there are no questions to ask")
    sample = random.Random(options.seed).sample(questions, min(options.questions, len(questions)))
    results = list(zip(sample, ask(paths, sample), strict=True))
    print(f"{len(paths)} notes, {len(sample)} of {len(questions)} questions, seed {options.seed}")
    for depth in (1, 5):
        recalled = sum(path in found[:depth] for (_, path), found in results)
        print(f"recall@{depth} {recalled / len(sample):.3f} ({recalled}/{len(sample)})")
    for (question, path), found in results:
        if options.misses and path not in found:
            print(f"missed {path}: {question}")


if __name__ == "__main__":
    main()
