"""What the user docs show of a released interface only grows."""

import re
from pathlib import Path

import pytest

from tests.release.interface import PARTS, breaches, schema_facts, signature_facts
from tests.release.stored import load

ROOT = Path(__file__).parents[2]
FOR_DEVELOPERS = ("architecture.md", "testing.md", "performance.md")


def names_in_the_docs():
    """Each word that the user docs set as code. A flag counts as the keyword of its name."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages if page.name not in FOR_DEVELOPERS)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))
    return {word.replace("-", "_") for word in re.findall(r"\w[\w-]*", code)}


def documented(described, names):
    """Leaves out the JSON keys and the parameters that are not among `names`, and Python's types
    and defaults. All flags and tool arguments stay: the docs refer to --help and the schemas."""
    kept = {}
    for subject, facts in described.items():
        if parameter := re.search(r"\((\w+)\)$", subject):
            if parameter[1] in names:
                kept[subject] = [f for f in facts if not f.startswith(("takes", "defaults"))]
        else:
            keys = {
                fact: re.findall(r"\.(\w+)", fact) for fact in facts if fact.startswith("has .")
            }
            kept[subject] = [fact for fact in facts if names.issuperset(keys.get(fact, ()))]
    return kept


# `agent_options`, which is part of the library, needs the Agent SDK.
@pytest.mark.parametrize(
    "part", [pytest.param(p, marks=[pytest.mark.slow] * (p == "library")) for p in PARTS]
)
def test_nothing_documented_has_gone_or_narrowed(part, tmp_path):
    now = PARTS[part](tmp_path / part)
    for release in ("interface", "3a13116/interface"):
        assert breaches(documented(load(release)[part], names_in_the_docs()), now) == []


def test_only_what_the_docs_name_is_held_to():
    released = {
        "f(base)": ["takes str", "is a keyword"],
        "f(inner)": ["is a keyword"],
        "status": ["exits 0", "has .head: str", "has .inner", "has .inner[].head"],
    }
    assert documented(released, names_in_the_docs()) == {
        "f(base)": ["is a keyword"],
        "status": ["exits 0", "has .head: str"],
    }


def tool(required=(), **properties):
    return schema_facts("t", {"type": "object", "properties": properties, "required": required})


@pytest.mark.parametrize(
    ("now", "found"),
    [
        (tool(a={"type": ["string", "integer"], "enum": ["x", "y", 1]}, b={}), []),
        (tool(), ["t.a: gone"]),
        (tool(["a"], a={"type": "string", "enum": ["x", "y"]}), ["t: now needs a"]),
        (tool(["b"], a={"type": "string"} | {"enum": ["x", "y"]}, b={}), ["t: now needs b"]),
        (tool(a={"type": "string", "enum": ["x"]}), ["t.a: no longer takes the value y"]),
        (tool(a={"type": "integer", "enum": ["x", "y"]}), ["t.a: no longer takes string"]),
        (
            tool(a={"type": "string", "enum": ["x", "y"], "maxLength": 1}),
            ["t.a: now needs maxLength=1"],
        ),
    ],
)
def test_a_schema_may_grow_but_not_shrink(now, found):
    assert breaches(tool(a={"type": "string", "enum": ["x", "y"]}), now) == found


def test_a_signature_may_grow_but_not_shrink():
    def released(a: str | None = None): ...
    def grown(a: str | int | None = None, *, b: int = 0): ...
    def shrunk(*, a: str): ...

    then = signature_facts("f", released)
    assert breaches(then, signature_facts("f", grown)) == []
    assert breaches(then, signature_facts("f", shrunk)) == [
        "f(a): no longer defaults to None",
        "f(a): no longer stands at position 0",
        "f(a): no longer takes NoneType",
        "f: now needs a",
    ]
