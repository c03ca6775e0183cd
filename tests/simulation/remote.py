"""The network between a machine and the host, with its faults."""

import zlib
from datetime import timedelta

from journal.delta import apply_delta
from journal.events import Acknowledged, Refused, Unanswered, Unsent
from projector.git.objects import Object
from projector.remotes.remote import Remote, Unreachable
from tests.simulation.oracle import Packet
from tests.simulation.scheduler import Task

FETCH_FAULTS = ["unreachable", "lag", "lag"]
WRITE_FAULTS = [
    "drop",
    "lose reply",
    "lose reply",
    "late",
    "late",
    "duplicate",
    "limit",
    "expire",
    "offline",
]


def _unpacked(cargo):
    """Each object's type and data."""
    entries = {entry.id: entry for entry in cargo.entries()}

    def whole(entry):
        data = zlib.decompress(entry.compressed)
        if not entry.base:
            return entry.kind, data
        kind, base = whole(entries[entry.base])
        return kind, apply_delta(base, data)

    return list(map(whole, entries.values()))


class FaultyRemote(Remote):
    """Takes whole files and makes the commit itself, as GitHub does."""

    name = "the simulated host"

    def __init__(self, world):
        self.world = world

    def fetch(self, branch, store, known, timeout):
        world, call = self.world, Task.current().call
        world.oracle.on_network(call)
        Task.pause()
        fault = world.fault(FETCH_FAULTS)
        if fault == "unreachable" or call.machine in world.expired:
            world.oracle.on_fetch(call, None)
            raise Unreachable("No answer.", lasting=call.machine in world.expired)
        head = world.rng.choice(world.host.recent[-3:]) if fault else world.host.head
        Task.pause()
        new = [name for name in world.host.history(head) if not store.has(name)] if head else []
        objects = {o.id.decode(): o for name in new for o in world.host.versions[name].objects}
        if objects:
            store.add(Object(name, o.type_num, o.as_raw_string()) for name, o in objects.items())
        world.oracle.on_fetch(call, head)
        Task.pause()
        return "main", head

    def write(self, branch, draft, store, timeout):
        world, call = self.world, Task.current().call
        packet = Packet(call, draft.base, dict(draft.files), call.rewrites)
        world.oracle.on_send(packet)
        Task.pause()
        fault = world.fault(WRITE_FAULTS)
        if fault == "expire" or call.machine in world.expired:
            world.expired.add(call.machine)
            return Refused(cause="unauthorized", detail="Bad credentials.")
        if fault == "limit":
            wait = timedelta(seconds=world.rng.choice([1, 3600]))
            until = world.machines[call.machine].clock.now() + wait
            return Refused(cause="rate_limited", detail="Slow down.", retry_at=until)
        if fault == "offline":
            return Unsent(detail="No route.")
        if fault in ("late", "duplicate"):
            world.in_flight.append(packet)
        commit = None if fault in ("drop", "late") else world.deliver(packet)
        Task.pause()
        if fault in ("drop", "late", "lose reply"):
            world.clock.sleep(timeout)
            return Unanswered(detail="Timed out.")
        return (
            Acknowledged(commit=commit)
            if commit
            else Refused(cause="stale_head", detail="The branch has moved.")
        )

    def push(self, branch, old, new, cargo, timeout):
        """Replay and restore push commits that they have made themselves."""
        world, call = self.world, Task.current().call
        Task.pause()
        fault = world.fault(["drop", "lose reply", "offline"])
        if fault == "offline":
            return Unsent(detail="No route.")
        accepted = fault != "drop" and world.host.head == old
        if accepted:
            objects = _unpacked(cargo)
            world.oracle.on_push(call, old, new, world.host.receive(new, objects))
            world.host.move(new)
            world.note(f"{call.kind} pushed")
        Task.pause()
        if fault:
            return Unanswered(detail="Timed out.")
        if accepted:
            return Acknowledged(commit=new)
        return Refused(cause="stale_head", detail="The branch has moved.")

    def close(self):
        pass
