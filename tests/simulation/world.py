"""One history: production code on several machines, under faults chosen by a seed."""

import random
import shutil
from collections import Counter
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

from journal.events import Acknowledged, Refused, Unanswered, Unsent
from journal.store import Journal
from mcp_server.settings import Settings
from mcp_server.vault import Vault
from projector.git.objects import Object
from projector.mirror.branch import Branch
from projector.mirror.mirror import Mirror
from projector.remotes.remote import Remote, Unreachable
from tests.simulation.host import Host
from tests.simulation.oracle import Call, Oracle, Packet
from tests.simulation.scheduler import SimulatedClock, Task

MACHINES = ("desk", "laptop")
LAUNCHES = {"plain": {}, "read-only": {"read_only": True}, "protected": {"protect": ["rules.md"]}}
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


class PausingJournal(Journal):
    @contextmanager
    def deciding(self):
        Task.pause()
        if (call := Task.current().call).began is None:
            call.began = self.oracle.steps
        with super().deciding() as transaction:
            yield transaction


class FaultyRemote(Remote):
    """Takes whole files and makes the commit itself, as GitHub does."""

    name = "the simulated host"

    def __init__(self, world):
        self.world = world

    def fetch(self, branch, store, known, timeout):
        world, call = self.world, Task.current().call
        world.oracle.on_network(call)
        Task.pause()
        fault = world.fault(["unreachable", "lag", "lag"])
        if fault == "unreachable" or call.machine in world.expired:
            world.oracle.on_fetch(call, None)
            raise Unreachable("No answer.", lasting=call.machine in world.expired)
        head = world.rng.choice(world.host.recent[-3:]) if fault else world.host.head
        Task.pause()
        new = [name for name in world.host.history(head) if not store.has(name)]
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
            return Refused(
                cause="rate_limited",
                detail="Slow down.",
                retry_at=world.clock.now() + timedelta(seconds=world.rng.choice([1, 3600])),
            )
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

    def push(self, *arguments):
        raise AssertionError("the write path never pushes to this remote")

    def close(self):
        pass


class World:
    def __init__(self, seed, folder, empty_journal):
        self.rng, self.clock = random.Random(seed), SimulatedClock()
        self.host = Host(self.clock)
        self.fault_rate = self.rng.choice([0.1, 0.3, 0.5])
        self.expired, self.in_flight, self.tasks, self.requests = set(), [], [], []
        self.seen, self.trace = Counter(), []
        files = {name: shutil.copy(empty_journal, folder / f"{name}.db") for name in MACHINES}
        self.oracle = Oracle(self.host, files)
        self.parts = {}
        for name, file in files.items():
            branch = Branch("main", folder / "unused")
            journal = PausingJournal(file, branch.journal_names, self.clock.now)
            journal.oracle = self.oracle
            self.parts[name] = (
                journal,
                Mirror(folder / name, FaultyRemote(self), branch, self.clock),
            )

    def run(self, calls):
        rng = self.rng
        while calls or self.tasks:
            self.clock.seconds += 0.25
            roll = rng.random()
            if calls and (not self.tasks or (roll < 0.1 and len(self.tasks) < 3)):
                calls -= 1
                self.start(*self.choose_call())
            elif roll > 0.96:
                self.disturb()
            else:
                self.step(rng.choice(self.tasks))
        self.settle()

    def settle(self):
        """With the faults over, one resend must give each request an answer or name its cure."""
        self.fault_rate, self.expired = 0, set()
        for packet in self.in_flight:
            if self.rng.random() < 0.7:
                self.deliver(packet)
        for machine, witness in self.oracle.machines.items():
            held = {row[0]: row[2] for row in witness.rows if row[1] == "requested"}
            for request in self.requests:
                if f'"reason":"{request["reason"]}"' in held.get(request["request_id"], ""):
                    task = self.start("write", machine, request, "plain")
                    while not task.done:
                        self.step(task)
                    self.oracle.on_settled(task.call, task.result.status, task.result.message)

    def close(self):
        for task in self.tasks:
            task.kill()
        self.oracle.close()
        for journal, mirror in self.parts.values():
            journal.close()
            mirror.close()

    def fault(self, kinds):
        fault = self.rng.choice(kinds) if self.rng.random() < self.fault_rate else None
        if fault:
            self.note(fault)
        return fault

    def note(self, what):
        self.seen[what] += 1
        self.trace.append(what)

    def deliver(self, packet):
        if self.host.head != packet.base:
            return None
        self.oracle.on_landing(packet, self.host.commit(packet.files))
        self.trace.append(f"{packet.call.request['reason']} lands from {packet.call.machine}")
        return self.host.head

    def choose_call(self):
        rng, machine = self.rng, self.rng.choice([*MACHINES, MACHINES[0]])
        kind = rng.choice(["new", "new", "again", "again", "status", "reuse", "read"])
        launch = rng.choice(["plain"] * 8 + list(LAUNCHES))
        if kind == "read":
            return "read", machine, None, launch
        if kind in ("again", "status") and self.requests:
            return (
                "write" if kind == "again" else kind,
                machine,
                rng.choice(self.requests[-2:]),
                launch,
            )
        number = len(self.requests)
        paths = rng.sample(["a.md", "b.md", "rules.md", f"new {number}.md"], rng.choice([1, 2]))
        reused = kind == "reuse" and self.requests
        self.requests.append(
            {
                "request_id": self.requests[-1]["request_id"] if reused else f"id-{number}",
                "base_commit": rng.choice([self.host.head] * 6 + list(self.host.versions)[-2:]),
                "reason": f"request {number}",
                "changes": [
                    {
                        "op": "create" if p.startswith("new") else "append",
                        "path": p,
                        "content": f"{number}\n",
                    }
                    for p in paths
                ],
            }
        )
        return "write", machine, self.requests[-1], launch

    def start(self, kind, machine, request, launch):
        vault = Vault(Settings(home=".", **LAUNCHES[launch]), *self.parts[machine])

        def work():
            task.call.rewrites = self.host.rewrites
            if kind == "read":
                return self.read(vault)
            return vault.write(request) if kind == "write" else vault.status(request["request_id"])

        task = Task(work)
        task.call = Call(kind, machine, request, launch)
        self.tasks.append(task)
        self.trace.append(f"{machine} ({launch}) starts {kind} {request}")
        return task

    def read(self, vault):
        with closing(vault._reader), suppress(Unreachable):
            reading = vault.read(["a.md", "b.md"])
            self.oracle.on_read(reading.commit, {note.path: note.content for note in reading.notes})

    def step(self, task):
        task.step()
        self.oracle.after_step(task.call.machine)
        if task.done:
            self.tasks.remove(task)
            if outcome := task.result:
                self.trace.append(f"{task.call.machine} on {task.call.request['reason']}:")
                self.note(f"{outcome.status} {outcome.code}")
                self.oracle.on_outcome(task.call, outcome.status, outcome.code, outcome.commit)

    def disturb(self):
        rng = self.rng
        kind = rng.choice(["person", "person", "crash", "arrive", "arrive", "renew"])
        if kind == "person":
            self.note(self.host.person_acts(rng))
        elif kind == "crash":
            killed = self.tasks.pop(rng.randrange(len(self.tasks)))
            killed.kill()
            if all(task.call.machine != killed.call.machine for task in self.tasks):
                for part in self.parts[killed.call.machine]:
                    part.close()  # The next call opens them from the disk.
            self.note("crash")
        elif kind == "arrive" and self.in_flight:
            if self.deliver(self.in_flight.pop(rng.randrange(len(self.in_flight)))):
                self.note("landed late")
        else:
            self.expired.clear()
        for machine in MACHINES:
            self.oracle.after_step(machine)
