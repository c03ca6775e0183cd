"""The released interface only grows."""

import pytest

from tests.release.interface import PARTS, breaches, schema_facts, signature_facts
from tests.release.stored import load


# `agent_options`, which is part of the library, needs the Agent SDK.
@pytest.mark.parametrize(
    "part", [pytest.param(p, marks=[pytest.mark.slow] * (p == "library")) for p in PARTS]
)
def test_nothing_released_has_gone_or_narrowed(part, tmp_path):
    now = PARTS[part](tmp_path / part)
    assert breaches(load("interface")[part], now) == []
    assert breaches(load("3a13116/interface")[part], now) == []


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
