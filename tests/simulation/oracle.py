"""The eight guarantees, judged from the host's truth and the raw journal. It imports no product."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace

from tests.simulation.model import asked_for, changes_of, following_moves, still_stands
from tests.simulation.witness import Witness, mark

READ = ["a.md", "b.md"]
COMPOSING = ("undo", "checkin", "retry", "resume", "sync")
"""The calls whose requests the product makes or finds. The oracle takes those from the journal."""


class Violation(AssertionError):
    pass


def require(holds, guarantee, what):
    if not holds:
        raise Violation(f"guarantee {guarantee}: {what}")


@dataclass(eq=False)
class Call:
    kind: str
    machine: str
    request: dict | None = None
    launch: str = "plain"
    spelling: str | None = None
    witness: Witness | None = None
    """Of the journal that its machine had at the time."""
    journaled: bool = False
    """Whether that journal had its ID when it began."""
    began: int | None = None
    """The step at which it reached the journal."""
    rewrites: int = 0
    """The host's force-pushes when it began."""
    fetched: str | None = None
    """The head that its last fetch gave."""
    composed_by: str | None = None


@dataclass(eq=False)
class Packet:
    """An attempt on its way to the host."""

    call: Call
    base: str
    files: dict
    rewrites: int


def receipt_path(request):
    name = hashlib.sha256(request["request_id"].encode()).hexdigest()
    return f".journal/receipts/{name[:2]}/{name[2:32]}.json"


def _lines(content):
    return (content or b"").splitlines()


def _check_undo(host, request, files):
    """Untouched notes go back to what they were, and lines that were added since stay."""
    [target] = [v for name, v in host.versions.items() if name.startswith(request["reason"][5:15])]
    before, base = (
        host.versions[target.parents[0]].files,
        host.versions[request["base_commit"]].files,
    )
    notes = {path for path in before | target.files if path.endswith(".md")}
    changed = {path for path in notes if before.get(path) != target.files.get(path)}
    if all(base.get(path) == target.files.get(path) for path in changed):
        back = all(files.get(path) == before.get(path) for path in changed)
        require(back, "of undo", "a note is not as it was before")
    for path in changed & base.keys() & files.keys():
        since = {line for line in _lines(base[path]) if b"[[" not in line}
        since -= set(_lines(target.files.get(path)))
        require(since <= set(_lines(files[path])), "of undo", "it erased a later change")


def _check_checkin(host, request, files):
    """The owner only ever adds new lines to the folder."""
    for path, content in host.versions[request["base_commit"]].files.items():
        had, has = _lines(content), _lines(files.get(path))
        require(set(had) <= set(has), "of checkin", "it erased a line")
        typed = [line for line in has if line.startswith(b"typed")]
        require(len(typed) == len(set(typed)), "of checkin", "a line was saved twice")


COMPOSED = {"undo": _check_undo, "checkin": _check_checkin}


class Oracle:
    def __init__(self, host):
        self.host = host
        self.witnesses = {}
        self.fetched = defaultdict(set)
        """By machine, the commits that it has ever fetched."""
        self.landings = {}
        """Packets by the commit that they became, at first or in a replay."""
        self.firsts = {}
        """By the ID of a carry, that of the request that it names."""
        self.origins = {}
        """By the ID of a carried request, that of the request that first had its changes."""
        self.denials = []
        self.sent_by_clients = []
        self.given_up = set()
        """The IDs whose sender was told of their failure, their carries until then, and
        those that the owner dismissed."""
        self.retried = {}
        """By call of `retry`, the place in the journal of the request that it carried last."""
        self.steps = 0

    def on_new_journal(self, machine, file):
        self.witnesses[machine] = Witness(file)

    def on_start(self, call):
        call.rewrites, call.witness = self.host.rewrites, self.witnesses[call.machine]
        if call.kind == "write":
            self.sent_by_clients.append(call.request)
        call.journaled = bool(call.request and call.witness.held(call.request.get("request_id")))

    def after_step(self, machine):
        self.steps += 1
        require(self.witnesses[machine].look(self.steps), 1, "an event changed or vanished")
        history = self._history(self.host.head)
        ids = [p.call.request["request_id"] for c, p in self.landings.items() if c in history]
        require(len(ids) == len(set(ids)), 3, "one ID landed twice")
        carried = [self.origins[i] for i in ids if i in self.origins]
        # After a rewind, or on another machine, an origin can land after it was called a conflict.
        if not self.host.rewrites:
            own = {(p.call.witness, p.call.request["request_id"]) for p in self.landings.values()}
            twice = [(witness, self.origins.get(i, i)) for witness, i in own]
            require(not carried or len(set(twice)) == len(twice), 3, "carried changes landed twice")

    def on_network(self, call):
        if call.kind == "write" and call.launch == "plain" and "changes_from" not in call.request:
            self.after_step(call.machine)
            known = call.request["request_id"] in call.witness.request_ids()
            require(known, 1, "the network came before the journal")

    def on_fetch(self, call, head):
        call.fetched = head
        self.fetched[call.machine] |= self._history(head)

    def on_send(self, packet):
        if packet.call.kind in COMPOSING:
            packet.call = self._as_write(packet)
        call, sent = packet.call, packet.call.witness.sent
        require(call.kind == "write", 5, "a query wrote to the remote")
        require(call.request["request_id"] not in call.witness.purged, "of purge", "it was resent")
        require(call.launch != "read-only", 7, "a read-only launch wrote")
        protected = call.launch == "protected" and "rules.md" in packet.files
        require(not protected, 7, "a protected note was sent")
        self.after_step(call.machine)
        sent.append(call.request["request_id"])
        attempts = call.witness.count(sent[-1], "attempted")
        require(attempts >= sent.count(sent[-1]), 1, "an attempt was sent before it was journaled")

    def on_landing(self, packet, commit):
        request, version = packet.call.request, self.host.versions[commit]
        if request["request_id"] in self.origins:
            request = packet.call.request = following_moves(self.host, request, version.files)
        require(version.parents == (request["base_commit"],), 4, "it landed on another base")
        expected, files = asked_for(self.host, request), dict(version.files)
        receipt = json.loads(files.pop(receipt_path(request), b"{}"))
        require(receipt.get("request_id") == request["request_id"], 2, "the commit has no receipt")
        require(
            files.keys() == expected.keys(), 2, "the commit has other files than were asked for"
        )
        require(files == expected, 8, "the commit has other bytes than were asked for")
        for witness, reason, status, at in self.denials:
            if (witness, reason) == (packet.call.witness, mark(request)):
                resent = status == "rejected" and packet.call.began >= at
                rewound = self.host.rewrites > packet.rewrites
                require(resent or rewound, 5, f"it landed after it was called {status}")
        # A sync also sends the requests of clients and of other commands.
        is_checkin = packet.call.composed_by == "sync" and request["reason"].startswith("Check in")
        if check := COMPOSED.get("checkin" if is_checkin else packet.call.composed_by):
            check(self.host, request, files)
        self.landings[commit] = packet

    def on_push(self, call, old, new, commits):
        """`commits` are those that the host has never had."""
        require(call.kind in ("replay", "restore"), 5, f"a {call.kind} pushed")
        require(old is None or old in self._history(new), 4, "it force-pushed")
        for commit in commits:
            version = self.host.versions[commit]
            before = self.host.versions[version.parents[0]].files if version.parents else {}
            added = [p for p in version.files.keys() - before.keys() if p.endswith(".json")]
            require(len(added) == 1, 2, "a replayed commit has no receipt of its own")
            first = self.landings.get(json.loads(version.files[added[0]])["replay_of"])
            require(first, 3, "a write that never landed was replayed")
            purged = first.call.request["request_id"] in call.witness.purged
            require(not purged, "of purge", "a purged write was replayed")
            self.landings[commit] = first

    def on_read(self, commit, contents):
        files = self.host.versions[commit].files
        there = {path: files[path] for path in READ if path in files}
        require({p: text.encode() for p, text in contents.items()} == there, 8, "a read is wrong")

    def on_outcome(self, call, status, code, commit):
        witness, request_id = call.witness, call.request["request_id"]
        is_news = call.kind == "write" and request_id not in self.given_up
        if status in ("conflict", "rejected") and is_news:
            ended = {request_id}
            for carrier, first in self.firsts.items():
                ended |= {carrier} if first in ended else set()
            self.given_up |= ended
        if code in ("read_only", "protected"):
            return
        require(status != "not_found" or not call.journaled, 5, "a journaled request is not_found")
        request = call.request
        if call.kind == "status":  # It speaks of whichever request the journal has under the ID.
            held = witness.held(request_id)
            sure = len(held) == 1 and call.journaled and not witness.count(request_id, "adopted")
            request = held[0] if sure else None
        own = [
            landed
            for landed, packet in self.landings.items()
            if packet.call.request["request_id"] == request_id
            and (request is None or mark(packet.call.request) == mark(request))
        ]
        seen = [landed for landed in own if landed in self._history(call.fetched)]
        if seen and (request or request_id not in witness.request_ids()):
            told = (status, commit) == ("committed", seen[0])
            require(told, 6, f"its receipt was fetched, yet it is {status}")
        if code == "purged":
            require(self.host.rewrites, "of purge", "a write was purged though none was lost")
            return
        if request and mark(request) in witness.saved:
            require(status in ("committed", "undetermined"), 5, f"it was committed, now {status}")
        if status == "committed":
            require(commit in own, 5, "committed names no commit of this request")
            checked = self.fetched[call.machine] if code == "not_rechecked" else seen
            require(commit in checked, 5, "committed was said of a commit that was not fetched")
            # A carried request's notes may have moved, which only its landing shows.
            as_landed = request is None or request_id in self.origins
            request = self.landings[commit].call.request if as_landed else request
            self._on_committed(call, request, code, commit)
        if status in ("conflict", "rejected") and request:
            self._on_denial(call, request, status, code, own)

    def on_audit(self, listed, statuses):
        """The overview's unsettled IDs, and each request's own status right afterwards."""
        unsettled = {i for i, status in statuses.items() if status == "undetermined"}
        require(unsettled <= listed, "of the overview", f"it left out {sorted(unsettled - listed)}")

    def on_carry(self, carrier, first):
        self.firsts[carrier], self.origins[carrier] = first, self.origins.get(first, first)

    def on_dismissed(self, request_id):
        self.given_up |= self._family(request_id)

    def on_owner_done(self, machine, unsaved, undetermined, held):
        """The owner has run what `status` names. These are the IDs that it lists afterwards, and
        those that sync said it holds behind an earlier request to the same note."""
        witness, history = self.witnesses[machine], self._history(self.host.head)
        saved = [p.call.request["request_id"] for c, p in self.landings.items() if c in history]
        # Only a force-push or being held may leave a write undetermined by now.
        excused = undetermined if self.host.rewrites else set().union(*map(self._family, held))
        listed = unsaved | (undetermined & excused)
        for request_id in witness.request_ids():
            family = self._family(request_id)
            copies = sum(map(family.__contains__, saved))
            sent = [r for r in self.sent_by_clients if r["request_id"] == request_id]
            # A sender that uses one ID for two requests has given up knowing what became of which.
            ours = {
                (r["request_id"], mark(r))
                for r in self.sent_by_clients
                if r["request_id"] in family
            }
            if not sent or len(ours) > len(dict(ours)) or request_id in self.given_up:
                continue
            require(copies < 2 or self.host.rewrites, "of arriving", f"{request_id} landed twice")
            purged = any(witness.count(member, "purged") for member in family)
            seen = copies or purged or family & listed
            require(seen, "of arriving", f"{request_id} is neither saved nor listed")

    def on_purged(self, machine, stored):
        """`stored` is every byte in its home. Each write's reason is in its receipt."""
        witness, history = self.witnesses[machine], self._history(self.host.head)
        kept = [packet.call.request for c, packet in self.landings.items() if c in history]
        for request_id in witness.purged - {request["request_id"] for request in kept}:
            for request in witness.held(request_id)[:1] if not witness.has_shared_id() else ():
                own = all(request["reason"] != other["reason"] for other in kept)
                left = (
                    own
                    and request["reason"].startswith("request")
                    and json.dumps(request["reason"])
                )
                require(
                    not left or left.encode() not in stored, "of purge", f"{left} is still there"
                )

    def _as_write(self, packet):
        self.after_step(packet.call.machine)
        [receipt] = [json.loads(data) for path, data in packet.files.items() if path[0] == "."]
        request = packet.call.witness.requests.get(receipt["request_id"], {}).get(mark(receipt))
        require(request, 1, "a request was sent before it was journaled")
        if first := receipt.get("changes_from"):
            self.on_carry(request["request_id"], first)
        if first and packet.call.kind == "retry":
            self._on_retried(packet.call, request["request_id"])
        # Each attempt of such a call is a deliberate sending.
        write = {"kind": "write", "composed_by": packet.call.kind, "began": self.steps}
        return replace(packet.call, request=request, **write)

    def _on_retried(self, call, request_id):
        place = min(map(call.witness.place, self._family(request_id)))
        require(place >= self.retried.get(call, 0), "of order", "a later change was saved first")
        self.retried[call] = place

    def _family(self, request_id):
        """The IDs of the requests that have the same origin."""
        origin = self.origins.get(request_id, request_id)
        return {origin, *(carrier for carrier, its in self.origins.items() if its == origin)}

    def on_settled(self, status, message):
        """Only a force-push may leave a write undetermined, and then with a cure."""
        if status == "undetermined":
            require(self.host.rewrites, "of settling", f"with no force-push: {message}")
            require("`journal replay`" in message, "of settling", f"no cure is named: {message}")

    def _on_committed(self, call, request, code, commit):
        if call.witness.holds(request):
            call.witness.saved.add(mark(request))
        changes, files = changes_of(self.host, request), self.host.versions[commit].files
        holds = all(files.get(path) == after for path, (_, after) in changes.items())
        require(holds, 5, "the commit does not hold what this call asked for")
        if code == "not_rechecked":
            return
        now = self.host.versions[call.fetched].files
        if code == "reverted":
            stands = any(still_stands(*pair, now.get(path)) for path, pair in changes.items())
            # After an undo, another write may have made the same change anew.
            reasons = (packet.call.request["reason"] for packet in self.landings.values())
            stands = stands and not any(r.startswith(f"Undo {commit[:10]}") for r in reasons)
            require(not stands, "of reverted", "a change of it still stands")
        else:
            # A note that it made, and that is gone, may have been moved.
            undone = all(old and now.get(path) == old for path, (old, _) in changes.items())
            require(not undone, "of reverted", "it was undone, and that is not said")

    def _on_denial(self, call, request, status, code, own):
        # A call that began after the refusal is a resend, even if this answer came later.
        refused = call.witness.refused.get(request["request_id"])
        at = refused if code == "unauthorized" else self.steps
        for packet in (self.landings[c] for c in own if c in self._history(self.host.head)):
            foreign = packet.call.witness is not call.witness
            rewound = self.host.rewrites > packet.rewrites
            resent = code == "unauthorized" and packet.call is not call and packet.call.began >= at
            require(foreign or rewound or resent, 5, f"it landed, yet is {status}")
        self.denials.append((call.witness, mark(request), status, at))

    def _history(self, head):
        return self.host.versions[head].ancestors if head else frozenset()
