"""Runs a command while the GitHub stand-in is served, for a Windows that has no `git` of its own.

python -m tests.windows.with_hub COMMAND...
"""

import json
import os
import subprocess
import sys
import tempfile

from tests.support.github import GitHubStandIn

VARIABLE = "GITHUB_STAND_IN"


def main(command):
    with tempfile.TemporaryDirectory() as folder, GitHubStandIn(folder) as hub:
        address = {name: getattr(hub, name) for name in ("url", "api", "read_token", "write_token")}
        return subprocess.run(command, env=os.environ | {VARIABLE: json.dumps(address)}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
