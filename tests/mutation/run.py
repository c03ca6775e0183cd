"""python -m tests.mutation.run [MODULE...]

Runs each module's tests against each of its mutants, in a forked process, so POSIX only. Exits 1
if a mutant survives that equivalent.toml does not explain, or if an explanation is out of date.
"""

import ast
import importlib
import importlib.util
import os
import signal
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import compress
from multiprocessing import get_context
from pathlib import Path

import pytest

from tests.mutation.mutants import mutants

SECONDS = 120
_STATUS = "tests/projector/status"
_WRITE = "tests/projector/write"
# The tests most likely to fail come first: a run stops at the first failure.
TESTS = {
    "journal.state": [
        "tests/journal/test_state.py",
        f"{_STATUS}/test_reconcile.py",
        f"{_WRITE}/test_carry.py",
    ],
    "journal.store": [
        "tests/journal/test_store.py",
        "tests/journal/test_replaced.py",
        f"{_WRITE}/test_carry.py",
    ],
    "projector.status.reconcile": [f"{_STATUS}/test_reconcile.py"],
    "projector.status.evidence": [f"{_STATUS}/test_evidence.py"],
    "projector.write.steps": [f"{_WRITE}/test_steps.py"],
    "projector.write.writer": [
        f"{_WRITE}/test_sending.py",
        f"{_WRITE}/test_telling.py",
        f"{_WRITE}/test_writer.py",
        f"{_STATUS}/test_spellings.py",
        f"{_WRITE}/test_carry.py",
    ],
}
_SLOW_IMPORTS = ("alembic.command", "dulwich.repo", "httpx", "hypothesis", "sqlalchemy", "typer")


def passes(module, tree):
    """Whether the module's tests pass with `tree` as its code."""
    with tempfile.TemporaryDirectory() as folder:
        if (child := os.fork()) == 0:
            code = 1
            try:
                signal.alarm(SECONDS)  # A mutant that loops for ever counts as noticed.
                quiet = os.open(os.devnull, os.O_WRONLY)
                os.dup2(quiet, 1)
                os.dup2(quiet, 2)
                _load(module, tree)
                options = ["-x", "--tb=no", "-p", "no:cacheprovider", f"--basetemp={folder}/tests"]
                code = pytest.main([*options, "-m", "sampled or not slow", *TESTS[module]])
            finally:
                os._exit(int(code))
        return os.waitpid(child, 0)[1] == 0


def _load(module, tree):
    spec = importlib.util.find_spec(module)
    sys.modules[module] = loaded = importlib.util.module_from_spec(spec)
    exec(compile(tree, spec.origin, "exec"), vars(loaded))
    package, _, name = module.rpartition(".")
    setattr(sys.modules[package], name, loaded)


def main(modules):
    explained = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text("utf-8"))
    for name in _SLOW_IMPORTS:
        importlib.import_module(name)
    faults = 0
    for module in modules or TESTS:
        source = Path(importlib.util.find_spec(module).origin).read_text("utf-8")
        if not passes(module, ast.parse(source)):
            sys.exit(f"The tests of {module} fail without any mutation.")
        made = list(mutants(source))
        with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
            passed = pool.map(partial(passes, module), [mutant.tree for mutant in made])
            survivors = list(compress(made, passed))
        equivalent = explained.get(module, {})
        problems = [f"line {m.line}, {m.name}" for m in survivors if m.name not in equivalent]
        problems += [f"out of date: {n}" for n in equivalent.keys() - {m.name for m in survivors}]
        killed = len(made) - len(survivors)
        print(f"{module}: {killed} of {len(made)} killed", *problems, sep="\n  ", flush=True)
        faults += len(problems)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
