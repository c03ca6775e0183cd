"""Two everyday accidents, tried on every server that can write. qmd cannot."""

import json

from tests.benchmarks.peers import NotMeasured
from tests.benchmarks.rows import Remark
from tests.support.person import git
from tests.support.requests import change, replace, request

NOTES = 10
LINES = ("The first client's line.", "The second client's line.")


def lost_update(bench):
    """Two clients, each with its own server, read a note. Each then saves it with a new line."""
    return _tried("Lost update", bench, _lose_ours, _lose_mcpvault, _lose_git_server)


def resent_append(bench):
    """A client that missed the reply to an append makes the same call again."""
    return _tried("Resent append", bench, _resend_ours, _resend_mcpvault, _resend_git_server)


def _tried(work, bench, *trials):
    path = bench.corpus.sample(NOTES, 1)[0][0]
    for name, trial in zip(("vault-journal", "mcpvault", "mcp-server-git"), trials, strict=True):
        try:
            answers, text = trial(bench, path)
        except NotMeasured as reason:
            yield Remark(f"{work}, {name}", f"not measured: {reason}")
            continue
        first, second = (text.count(line) for line in LINES)
        held = f"the first client's line {first} times, the second's {second}"
        yield Remark(f"{work}, {name}", f"answered {', then '.join(answers)}; the note has {held}")


def _answer(result):
    return "an error" if result.get("isError") else "success"


def _committed(repository, path):
    return git("show", f"main:{path}", cwd=repository)


def _lose_ours(bench, path):
    remote = bench.remote(NOTES)
    with bench.ours(remote) as one, bench.ours(remote) as two:
        text = _committed(remote, path)
        assert text in one.read(path) and text in two.read(path)
        answers = [
            server.send(request(server.head, replace(path, f"{text}\n{line}\n")))["status"]
            for server, line in zip((one, two), LINES, strict=True)
        ]
    saved = _committed(remote, path)
    assert answers == ["committed", "conflict"] and LINES[0] in saved
    return answers, saved


def _lose_mcpvault(bench, path):
    folder = bench.checkout(NOTES)
    with bench.mcpvault(folder) as one, bench.mcpvault(folder) as two:
        texts = [json.loads(each.text("read_note", path=path))["content"] for each in (one, two)]
        answers = [
            _answer(server.call("write_note", path=path, content=f"{text}{line}\n"))
            for server, text, line in zip((one, two), texts, LINES, strict=True)
        ]
    return answers, (folder / path).read_text(encoding="utf-8")


def _lose_git_server(bench, path):
    folder = bench.checkout(NOTES)
    text = _committed(folder, path)
    with bench.git_server(folder) as one, bench.git_server(folder) as two:
        for server, line in zip((one, two), LINES, strict=True):
            server.save(path, f"{text}\n{line}\n")
    return ["success", "success (the clients write the file)"], _committed(folder, path)


def _resend_ours(bench, path):
    remote = bench.remote(NOTES)
    with bench.ours(remote) as ours:
        ours.read(path)
        asked = request(ours.head, change("append", path, content=LINES[0]))
        answers = [ours.send(asked)["status"] for _ in range(2)]
    saved = _committed(remote, path)
    assert answers == ["committed"] * 2 and saved.count(LINES[0]) == 1
    return answers, saved


def _resend_mcpvault(bench, path):
    folder = bench.checkout(NOTES)
    with bench.mcpvault(folder) as peer:
        asked = {"path": path, "content": f"{LINES[0]}\n", "mode": "append"}
        answers = [_answer(peer.call("write_note", **asked)) for _ in range(2)]
    return answers, (folder / path).read_text(encoding="utf-8")


def _resend_git_server(bench, path):
    raise NotMeasured("it has no tool that appends")
