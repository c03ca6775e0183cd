"""Work on links, at the usual size and at ten times that."""

from contextlib import contextmanager
from functools import partial

from mcp_server import open_vault
from tests.benchmarks.rows import Row, by_turns, milliseconds
from tests.support.person import Person, bare_repository
from tests.support.requests import change, save


@contextmanager
def _vault(bench, notes):
    folder = bench.folder()
    remote = bare_repository(folder / "remote.git")
    Person(remote, folder / "person").commit(notes)
    with open_vault(home=folder / "home", remote=remote, allow_restructure=True) as vault:
        vault.lint()
        yield vault


def lint(bench):
    for count in (bench.scaled(300), bench.scaled(3_000)):
        # Short notes, so that little else hides what a broken link costs.
        sound = {f"{_word(n)} plan.md": f"See [[{_word(n // 2)} plan]].\n" for n in range(count)}
        broken = {path: f"See [[{_word(n + count)} plan]].\n" for n, path in enumerate(sound)}
        with _vault(bench, broken) as ours, _vault(bench, sound) as other:
            mine, theirs = by_turns([ours.lint, other.lint], [()] * 4, warm=1)
            assert len(ours.lint().problems) >= count
        work = f"Lint, {count:,} notes with a broken link each"
        yield Row(work, mine, "without them", theirs, "ms", 2)


def move(bench):
    shapes = {
        "links to it": lambda n: {"a.md": "# A\n", "b.md": "[[a]]\n" * n},
        "links to its headings": lambda n: {
            "a.md": "".join(f"# {k}\n" for k in range(n)),
            "b.md": "".join(f"[[a#{k}]]\n" for k in range(n)),
        },
        "links of its own": lambda n: {
            "a.md": "".join(f"[a](b.md#{k})\n" for k in range(n)),
            "b.md": "# B\n",
        },
    }
    for shape, notes in shapes.items():
        times, count = [], bench.scaled(5_000)
        for size in (count, 10 * count):
            with _vault(bench, notes(size)) as vault:
                times.append(milliseconds(partial(_move, vault)))
        work = f"Moving a note with {10 * count:,} {shape}"
        yield Row(work, times[1], f"{count:,}", times[0], "ms", 15)


def _move(vault):
    assert save(vault, change("move", "a.md", to="moved/c.md")).status == "committed"


def _word(number):
    """Numbers in names would make them easy to tell apart."""
    digits = f"{number * 7919 % 100_000:05}"
    return "".join("bdgklmnprs"[int(d)] + "aeiou"[(int(d) + k) % 5] for k, d in enumerate(digits))
