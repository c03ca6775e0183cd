"""`replay.py FOLDER WRITES` fills a journal. `replay.py FOLDER` replays it into an empty remote.

`ageing.replay` runs it on today's source and on the first release's.
"""

import hashlib
import json
import re
import sys
import time
from functools import partial
from pathlib import Path

from journal.events import Acknowledged, Attempted, FileChange, Observed, Requested
from journal.request import parse_request
from mcp_server import open_vault
from projector.git.objects import make_blob
from tests.support.requests import change, request

FOLDERS = 50


def vault_in(folder):
    return open_vault(home=folder / "home", remote=folder / "remote.git", branch="main")


def fill(folder, writes):
    """Half the writes create a note of about 1 KB, and the other half replace one."""
    base, blobs = "0" * 40, {}
    with vault_in(folder) as vault, vault.journal.deciding() as transaction:
        for number in range(writes):
            note = number % (writes // 2)
            path = f"folder {note % FOLDERS}/note {note}.md"
            text = f"# Note {note}\n\n" + f"A sentence of write {number}.\n" * 40
            op = change("replace" if path in blobs else "create", path, content=text)
            asked = parse_request(request(base, op, request_id=f"write-{number}"))
            blob, name = make_blob(text.encode()), asked.request_id
            base = hashlib.sha1(name.encode()).hexdigest()
            files = (FileChange(path=path, before=blobs.get(path), after=blob.id),)
            blobs[path] = blob.id
            transaction.append(name, Requested(request=asked, digest=asked.digest, client="bench"))
            attempt = transaction.append(name, Attempted(files=files), {blob.id: blob.data})
            transaction.append(name, Acknowledged(attempt=attempt.seq, commit=base))
            transaction.append(name, Observed(code=None, commit=base, head=base))


def _replay_of(vault):
    if hasattr(vault, "replay"):
        return vault.replay
    from projector.recovery.replay import Side, replay  # As the first release has it.

    side = Side(vault.journal, vault.mirror)
    return partial(replay, side, side, 45)


def measure(folder):
    """Seconds, and the peak of memory in MB."""
    with vault_in(folder) as vault:
        replay = _replay_of(vault)
        began = time.perf_counter()
        replay(apply=True)
        seconds = time.perf_counter() - began
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return seconds, int(peak) * 1024 / 1e6


if __name__ == "__main__":
    if sys.argv[2:]:
        fill(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        print(json.dumps(measure(Path(sys.argv[1]))))
