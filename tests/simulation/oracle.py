"""The eight guarantees, judged from the host's truth and the raw journal. It imports no product."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass, field


class Violation(AssertionError):
    pass


def require(holds, guarantee, what):
    if not holds:
        raise Violation(f"guarantee {guarantee}: {what}")


@dataclass(eq=False)
class Call:
    kind: str
    machine: str
    request: dict | None
    launch: str
    began: int | None = None
    """The step at which it reached the journal."""
    rewrites: int = 0
    """The host's force-pushes when it began."""
    fetched: str | None = None
    """The head that its last fetch gave."""


@dataclass(eq=False)
class Packet:
    """An attempt on its way to the host."""

    call: Call
    base: str
    files: dict
    rewrites: int


@dataclass
class Witness:
    """What the oracle has seen of one machine."""

    journal: sqlite3.Connection
    rows: list = field(default_factory=list)
    fetched: set = field(default_factory=set)
    sent: list = field(default_factory=list)
    saved: set = field(default_factory=set)
    """The reasons of its journal's requests that it was told are committed."""
    refused: dict = field(default_factory=dict)
    """By ID, the step at which the token was last refused."""


def receipt_path(request):
    name = hashlib.sha256(request["request_id"].encode()).hexdigest()
    return f".journal/receipts/{name[:2]}/{name[2:32]}.json"


class Oracle:
    def __init__(self, host, journals):
        self.host = host
        self.machines = {
            name: Witness(sqlite3.connect(file, check_same_thread=False))
            for name, file in journals.items()
        }
        self.landings = {}
        """Packets by the commit that they became."""
        self.denials = []
        self.steps = 0

    def close(self):
        for witness in self.machines.values():
            witness.journal.close()

    def after_step(self, machine):
        self.steps += 1
        if witness := self.machines.get(machine):
            query = "SELECT request_id, type, payload, seq, time FROM events ORDER BY seq"
            rows = witness.journal.execute(query).fetchall()
            require(rows[: len(witness.rows)] == witness.rows, 1, "an event changed or vanished")
            for request_id, _, payload, *_ in rows[len(witness.rows) :]:
                if '"cause":"unauthorized"' in payload:
                    witness.refused[request_id] = self.steps
            witness.rows = rows
        history = self.host.versions[self.host.head].ancestors
        ids = [p.call.request["request_id"] for c, p in self.landings.items() if c in history]
        require(len(ids) == len(set(ids)), 3, "one ID landed twice")

    def on_network(self, call):
        if call.kind == "write" and call.launch == "plain":
            require(self._journaled(call, "requested"), 1, "the network came before the journal")

    def on_fetch(self, call, head):
        call.fetched = head
        if head:
            self.machines[call.machine].fetched |= self.host.versions[head].ancestors

    def on_send(self, packet):
        call, sent = packet.call, self.machines[packet.call.machine].sent
        require(call.kind == "write", 5, "a query wrote to the remote")
        require(call.launch != "read-only", 7, "a read-only launch wrote")
        require(
            call.launch != "protected" or "rules.md" not in packet.files,
            7,
            "a protected note was sent",
        )
        sent.append(call.request["request_id"])
        attempts = len(self._journaled(call, "attempted"))
        require(attempts >= sent.count(sent[-1]), 1, "an attempt was sent before it was journaled")

    def on_landing(self, packet, commit):
        request, version = packet.call.request, self.host.versions[commit]
        require(version.parents == (request["base_commit"],), 4, "it landed on another base")
        expected, files = (
            dict(self.host.versions[request["base_commit"]].files),
            dict(version.files),
        )
        for change in request["changes"]:
            old, text = expected.get(change["path"], b""), change["content"].encode()
            expected[change["path"]] = old + (
                text.replace(b"\n", b"\r\n") if old.endswith(b"\r\n") else text
            )
        receipt = json.loads(files.pop(receipt_path(request), b"{}"))
        require(receipt.get("request_id") == request["request_id"], 2, "the commit has no receipt")
        require(
            files.keys() == expected.keys(), 2, "the commit has other files than were asked for"
        )
        require(files == expected, 8, "the commit has other bytes than were asked for")
        for machine, reason, status, at in self.denials:
            if (machine, reason) == (packet.call.machine, request["reason"]):
                resent = status == "rejected" and packet.call.began >= at
                rewound = self.host.rewrites > packet.rewrites
                require(resent or rewound, 5, f"it landed after it was called {status}")
        self.landings[commit] = packet

    def on_read(self, commit, contents):
        files = self.host.versions[commit].files
        require(contents, 8, "a read gave nothing")
        require(
            all(files[path] == text.encode() for path, text in contents.items()),
            8,
            "a read mixed commits",
        )

    def on_outcome(self, call, status, code, commit):
        request = call.request
        if call.kind == "status":  # It speaks of whichever request the journal has under the ID.
            held = self._journaled(call, "requested")
            request = json.loads(held[0])["request"] if held else None
        own = [c for c, p in self.landings.items() if self._same(p.call.request, request, call)]
        seen = [c for c in own if call.fetched and c in self.host.versions[call.fetched].ancestors]
        refused_unheard = code in ("read_only", "protected")
        if seen and not refused_unheard:
            require(
                (status, commit) == ("committed", seen[0]),
                6,
                f"its receipt was fetched, yet it is {status}",
            )
        witness = self.machines[call.machine]
        if status == "not_found":
            require(not self._journaled(call, "requested"), 5, "a journaled request is not_found")
        if request and request["reason"] in witness.saved and not refused_unheard:
            require(status in ("committed", "undetermined"), 5, f"it was committed, now {status}")
        if status == "committed":
            if self._holds(call, request):
                witness.saved.add(request["reason"])
            require(commit in own, 5, "committed names no commit of this request")
            checked = self.machines[call.machine].fetched if code == "not_rechecked" else seen
            require(commit in checked, 5, "committed was said of a commit that was not fetched")
        if status in ("conflict", "rejected") and request and not refused_unheard:
            history = self.host.versions[self.host.head].ancestors
            for packet in (self.landings[c] for c in own if c in history):
                rewound = self.host.rewrites > packet.rewrites
                require(
                    packet.call.machine != call.machine or rewound, 5, f"it landed, yet is {status}"
                )
            # A call that began after the refusal is a resend, even if this answer came later.
            refused = self.machines[call.machine].refused.get(request["request_id"])
            at = refused if code == "unauthorized" else self.steps
            self.denials.append((call.machine, request["reason"], status, at))

    def _same(self, landed, request, call):
        if request is None:
            return landed["request_id"] == call.request["request_id"]
        return (landed["request_id"], landed["reason"]) == (
            request["request_id"],
            request["reason"],
        )

    def on_settled(self, call, status, message):
        """Only a force-push may leave a write undetermined, and then with a cure."""
        if status == "undetermined":
            require(self.host.rewrites, "of settling", f"with no force-push: {message}")
            require("`journal replay`" in message, "of settling", f"no cure is named: {message}")

    def _holds(self, call, request):
        held = (json.loads(payload)["request"] for payload in self._journaled(call, "requested"))
        return bool(request) and any(own["reason"] == request["reason"] for own in held)

    def _journaled(self, call, kind):
        query = "SELECT payload FROM events WHERE request_id = ? AND type = ?"
        rows = self.machines[call.machine].journal.execute(
            query, [call.request["request_id"], kind]
        )
        return [payload for (payload,) in rows]
