"""What the product assumes of dulwich's private parts. An upgrade that moves one fails here."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from dulwich import client
from dulwich.client import AbstractHttpGitClient
from dulwich.refs import DiskRefsContainer

from projector.git import overrides

CLASSES = {
    overrides.Refs: DiskRefsContainer,
    overrides._http_client_class(): AbstractHttpGitClient,
}
METHODS = [
    (ours, name)
    for ours in CLASSES
    for name, value in vars(ours).items()
    if inspect.isfunction(value) and not name.startswith("__")
]


@pytest.mark.parametrize(("ours", "name"), METHODS)
def test_dulwich_still_has_and_calls_what_is_overridden(ours, name):
    theirs = CLASSES[ours]
    parameters = [list(inspect.signature(getattr(c, name)).parameters) for c in (ours, theirs)]
    assert parameters[0] == parameters[1]
    sources = (inspect.getsource(c) for c in theirs.__mro__ if c.__module__.startswith("dulwich"))
    assert any(f"self.{name}(" in source for source in sources)


def test_dulwich_still_has_the_private_attributes_that_the_overrides_use():
    assert "_sanitize_sideband_message(" in inspect.getsource(client._read_side_band64k_data)
    assert overrides.http_client("https://a.invalid/b", None)._base_url == "https://a.invalid/b/"


def test_no_other_file_overrides_a_private_part_of_dulwich():
    found = set()
    for file in Path(overrides.__file__).parents[1].rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        imported = {
            alias.asname or alias.name: getattr(
                __import__(node.module, fromlist=[alias.name]), alias.name
            )
            for node in nodes
            if isinstance(node, ast.ImportFrom) and node.module.startswith("dulwich")
            for alias in node.names
        }
        for node in (node for node in nodes if isinstance(node, ast.ClassDef)):
            bases = [imported[name] for name in map(ast.unparse, node.bases) if name in imported]
            names = [item.name for item in node.body if isinstance(item, ast.FunctionDef)]
            private = [name for name in names if name[0] == "_" and name[1] != "_"]
            if any(hasattr(base, name) for base in bases for name in private):
                found.add(file.name)
    assert found == {"overrides.py"}


@pytest.mark.slow
def test_a_local_vault_loads_no_network_code(home):
    program = (
        "import sys, mcp_server; mcp_server.open_vault(home=sys.argv[1]).list();"
        "print(sorted({'dulwich.client', 'httpx'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program, home], capture_output=True, check=True)
    assert done.stdout.strip() == b"[]"
