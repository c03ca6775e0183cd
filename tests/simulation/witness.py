"""What the oracle knows of one journal, read with plain SQL."""

import json
import sqlite3


def mark(request):
    """Tells requests under one ID apart. Those that the product makes can share a reason."""
    made = request["request_id"].startswith(("undo-", "checkin-", "retry-"))
    return request["digest" if made else "reason"]


class Witness:
    def __init__(self, file):
        self.file = file
        self._db = self._inode = self._version = None
        self.rows = []
        self.requests = {}
        """By ID, all that it has ever held. Two spellings of the branch can each journal one."""
        self.sent = []
        self.saved = set()
        """The marks of its requests that were called committed."""
        self.refused = {}
        """By ID, the step at which the token was last refused."""
        self.purged = set()
        """The IDs of the landed writes whose text it has removed."""
        self.being_replaced = False
        """A rebuild, a restore or a purge is moving or rewriting its events."""

    def read(self):
        """It is asked after every step, so it stays connected, and reads only what has changed."""
        inode = self.file.stat().st_ino if self.file.exists() else None
        if inode != self._inode:
            self.close()
            self._inode = inode
        if inode is None:
            return []
        self._db = self._db or sqlite3.connect(self.file, check_same_thread=False)
        if (version := self._db.execute("PRAGMA data_version").fetchall()) != self._version:
            query = "SELECT request_id, type, payload, seq, time FROM events ORDER BY seq"
            self._version, self._read = version, self._db.execute(query).fetchall()
        return self._read

    def close(self):
        if self._db:
            self._db.close()
        self._db = self._version = None

    def look(self, step):
        """Returns whether the events that it had are all still there."""
        if self.being_replaced:
            return True
        old, self.rows = self.rows, self.read()
        for request_id, kind, payload, *_ in self.rows[len(old) :]:
            if kind == "requested":
                event = json.loads(payload)
                request = event["request"] | {"digest": event["digest"]}
                self.requests.setdefault(request_id, {})[mark(request)] = request
            if kind == "purged" and json.loads(payload)["commit"]:
                self.purged.add(request_id)
            if '"cause":"unauthorized"' in payload:
                self.refused[request_id] = step
        return self.rows[: len(old)] == old

    def replaced(self, step):
        self.being_replaced, self.rows, refused = False, [], dict(self.refused)
        self.look(step)
        self.refused = refused

    def held(self, request_id):
        return list(self.requests.get(request_id, {}).values())

    def holds(self, request):
        return mark(request) in self.requests.get(request["request_id"], {})

    def has_shared_id(self):
        kinds = ("requested", "adopted")
        held = {(row[0], json.loads(row[2])["digest"]) for row in self.rows if row[1] in kinds}
        return len(held) > len(dict(held))

    def place(self, request_id):
        """Of its first event. An ID that the journal lacks comes last."""
        return next((row[3] for row in self.rows if row[0] == request_id), float("inf"))

    def count(self, request_id, kind):
        return sum(row[:2] == (request_id, kind) for row in self.rows)

    def request_ids(self):
        return list(dict.fromkeys(row[0] for row in self.rows))
