"""Replays journals of 1,000 and 10,000 writes into an empty remote, with no mirror.

Run it as `python -m tests.benchmarks.replay`. It exits 1 if it misses a target.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from journal.events import Acknowledged, Attempted, FileChange, Observed, Requested
from journal.request import parse_request
from mcp_server import open_vault
from projector.git.objects import make_blob
from projector.recovery.replay import Side, replay
from tests.support.person import bare_repository, git
from tests.support.requests import change, request

SIZES = (1_000, 10_000)
MAX_RATIO = 12
MAX_MEGABYTES = 300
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


def peak_megabytes():
    """Counts the pages of mapped packs too. Not for Windows."""
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def measure(folder):
    with vault_in(folder) as vault:
        side = Side(vault.journal, vault.mirror)
        began, cpu = time.perf_counter(), time.process_time()
        replay(side, side, 45, apply=True)
        return time.perf_counter() - began, time.process_time() - cpu, peak_megabytes()


def in_child(writes):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        remote = bare_repository(folder / "remote.git", empty=True)
        fill(folder, writes)
        printed = subprocess.check_output([sys.executable, "-m", __spec__.name, name])
        assert int(git("rev-list", "--count", "main", cwd=remote)) == writes + 1
    seconds, cpu, peak = json.loads(printed)
    print(f"{writes:>6,} writes: {seconds:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MB", flush=True)
    return seconds, peak


def main():
    (small, _), (large, peak) = map(in_child, SIZES)
    print(f"ratio {large / small:.1f} (at most {MAX_RATIO})")
    print(f"peak {peak:.0f} MB (under {MAX_MEGABYTES})")
    return int(large / small > MAX_RATIO or peak >= MAX_MEGABYTES)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(Path(sys.argv[1]))))
    else:
        sys.exit(main())
