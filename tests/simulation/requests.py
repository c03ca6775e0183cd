"""Makes up requests. Each has a reason of its own, by which the oracle knows it."""

from tests.simulation.model import note

OPS = ("create", "replace", "edit", "append", "section", "properties", "restore", "delete", "move")


def make_request(rng, host, number, request_id):
    base = rng.choice([host.head] * 6 + list(host.versions)[-2:])
    notes = [path for path in host.versions[base].files if path.endswith(".md")]
    paths = rng.sample(notes, min(len(notes), rng.choice([1, 2])))
    changes = [
        _change(rng, host, base, path, number, f"{number}-{i}") for i, path in enumerate(paths)
    ]
    return {
        "request_id": request_id,
        "base_commit": base,
        "reason": f"request {number}",
        "changes": changes,
    }


def _change(rng, host, base, path, number, mark):
    op = rng.choice([*OPS, "create", "append"])
    fields = {
        "create": {"path": f"new {mark}.md", "content": note(f"created {mark}")},
        "replace": {"content": note(f"replaced {mark}")},
        "edit": {"old": "last", "content": f"edited {mark}\nlast"},
        "append": {"content": f"appended {mark}\n"},
        "section": {"heading": "Top", "content": f"section {mark}\n"},
        "properties": {"properties": {"n": number}},
        "restore": {"commit": rng.choice(host.history(base))},
        "delete": {},
        "move": {"to": f"moved {mark}.md"},
    }
    return {"op": op, "path": path} | fields[op]
