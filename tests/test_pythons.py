"""The checks that keep the product running on new Pythons can fail."""

import subprocess
import sys
import venv
import warnings

import pytest

from run import environment_folder

CATEGORIES = ["DeprecationWarning", "PendingDeprecationWarning", "FutureWarning"]
OURS = ["journal.store", "projector.mirror.cache", "mcp_server", "env_py", "0001_initial_py"]


def warning_from(module, category):
    return f"import warnings; __name__ = {module!r}; warnings.warn('Going.', {category})"


def in_a_subprocess(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)


@pytest.mark.parametrize("category", CATEGORIES)
@pytest.mark.parametrize("module", OURS)
def test_a_deprecation_in_our_code_is_an_error(module, category):
    code = warning_from(module, category)
    with pytest.raises(Warning, match="Going"):
        exec(code, {})
    done = in_a_subprocess(code)
    assert done.returncode == 1 and f"{category}: Going.".encode() in done.stderr


def test_a_deprecation_in_a_library_is_not():
    code = warning_from("journalist", "FutureWarning")
    with warnings.catch_warnings(record=True) as seen:
        exec(code, {})
    assert len(seen) == 1
    assert in_a_subprocess(code).returncode == 0


def test_run_py_never_tests_in_the_environment_of_another_python(tmp_path, monkeypatch):
    assert environment_folder(tmp_path) == tmp_path / ".venv"
    venv.create(tmp_path / ".venv")
    assert environment_folder(tmp_path) == tmp_path / ".venv"
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 1, 0))
        folder = environment_folder(tmp_path)
    assert folder == tmp_path / ".venv-3.1"
