import random

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("count", [30, 5_000])
def test_each_line_goes_to_the_commit_that_wrote_it(vault, person, count):
    chance, lines, commits = random.Random(0), [f"0 {n}\n" for n in range(count)], []
    for version in range(1, 9):
        commits.append(person.commit({"a.md": "".join(lines)}))
        wanted = [commits[int(line.split()[0])] for line in lines]
        for edit in range(4):
            at, added = chance.randrange(len(lines) + 1), range(chance.randrange(1, 4))
            lines[at : at + chance.randrange(3)] = [f"{version} {edit} {n}\n" for n in added]
    assert [line.commit for line in vault.blame("a.md").lines] == wanted
