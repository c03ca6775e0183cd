"""Sets up a checkout in .venv, then runs the demo or the tests. Needs only Python 3.11 or later.

python run.py demo
python run.py test [pytest arguments]
"""

import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def environment_folder(root: Path) -> Path:
    """`.venv`, unless another version of Python made it: tests must run on the one asked for."""
    version = "{}.{}".format(*sys.version_info)
    settings = root / ".venv" / "pyvenv.cfg"
    ours = rf"(?m)^version(_info)? = {re.escape(version)}\b"
    if settings.exists() and not re.search(ours, settings.read_text(encoding="utf-8")):
        return root / f".venv-{version}"
    return settings.parent


VENV = environment_folder(ROOT)
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def install(target: str) -> None:
    """Skipped while the requirements are unchanged."""
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / f"installed-{hashlib.sha256(inputs + target.encode()).hexdigest()[:16]}"
    if not stamp.exists():
        print(f"Installing into {VENV.name} ...", flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "-c", "constraints.txt", "-e", target], cwd=ROOT, check=True)
        stamp.touch()


def demo() -> int:
    install(".")
    # No JOURNAL_* variables, so that no real vault gets the notes.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("JOURNAL_")}
    command = [PYTHON, "-m", "mcp_server.demo", str(VENV / "demo-review.html")]
    return subprocess.run(command, env=environment).returncode


def test(arguments: list[str]) -> int:
    install(".[dev]")
    return subprocess.run([PYTHON, "-m", "pytest", "-n", "auto", *arguments], cwd=ROOT).returncode


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("vault-journal needs Python 3.11 or later.")
    try:
        if sys.argv[1:] == ["demo"]:
            sys.exit(demo())
        sys.exit(test(sys.argv[2:]) if sys.argv[1:2] == ["test"] else __doc__)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; pip's message is above.")
