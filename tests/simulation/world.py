"""One history: production code on several machines, under faults chosen by a seed."""

import random
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from unittest.mock import patch

from journal.errors import VaultError
from projector.plumbing import files
from tests.simulation import steps
from tests.simulation.calls import ALSO_EXPECTED, CALLS, EXPECTED_ERRORS
from tests.simulation.host import Host
from tests.simulation.machine import SPELLINGS, Machine, expand_then_begin
from tests.simulation.oracle import Call, Oracle
from tests.simulation.scheduler import SimulatedClock, Task

MACHINES = ("desk", "laptop")
FAULT_RATES = (0.1, 0.3, 0.5)
CLOCK_ERRORS = [timedelta(hours=hours) for hours in (0, 0, -1, 1, -24 * 400, 24 * 400)]
ANY = object()


class World:
    def __init__(self, seed, folder, empty_journal):
        self.rng, self.clock = random.Random(seed), SimulatedClock()
        self.host = Host(self.clock)
        self.oracle = Oracle(self.host)
        self.fault_rate = self.rng.choice(FAULT_RATES)
        self.expired, self.in_flight, self.tasks, self.requests = set(), [], [], []
        self.seen, self.trace = Counter(), []
        self.patches, self._pauses_at_renames = ExitStack(), False
        self.patches.enter_context(patch("uuid.uuid4", self._seeded_uuid))
        self.patches.enter_context(patch("projector.write.sender.expand", expand_then_begin))
        self.backup_file = folder / "backup.zip"
        self.machines = {name: Machine(self, folder / name, empty_journal) for name in MACHINES}
        for name, machine in self.machines.items():
            self.oracle.on_new_journal(name, machine.journal_file)
            self.set_clock(name)

    def run(self, count):
        self._take({steps.new_write: 1})
        while count or self.tasks:
            roll = self.rng.random()
            if count and (not self.tasks or (roll < 0.1 and len(self.tasks) < 3)):
                count -= 1
                self._take(steps.STEPS)
            elif roll > 0.96:
                self._take(steps.DISTURBANCES)
            else:
                self.advance(self.rng.choice(self.tasks))
        self._settle()

    def close(self):
        for task in self.tasks:
            task.kill()
        for machine in self.machines.values():
            machine.close()
        self.patches.close()

    def fault(self, kinds):
        fault = self.rng.choice(kinds) if self.rng.random() < self.fault_rate else None
        if fault:
            self.note(fault)
        return fault

    def note(self, what):
        self.seen[what] += 1
        self.trace.append(what)

    def set_clock(self, machine):
        clock = self.machines[machine].clock
        before, clock.error = clock.error, self.rng.choice(CLOCK_ERRORS)
        if clock.error != before:
            self.note(f"clock set {'back' if clock.error < before else 'forward'}")

    def pause_at_renames(self):
        """From now on, a call can also be overtaken or killed around each move in a folder."""

        def pausing(real):
            def rename(source, target):
                editors = [machine.editor for machine in self.machines.values()]
                owners = [editor for editor in editors if editor.folder in target.parents]
                for editor in owners:
                    Task.pause()
                    editor.look()
                real(source, target)
                for editor in owners:
                    editor.look()
                    Task.pause()

            return rename

        if not self._pauses_at_renames:
            self._pauses_at_renames = True
            for name in ("rename", "rename_to_free"):
                self.patches.enter_context(patch.object(files, name, pausing(getattr(files, name))))

    def spelling(self):
        return self.rng.choice(SPELLINGS)

    def deliver(self, packet):
        if self.host.head != packet.base:
            return None
        self.oracle.on_landing(packet, self.host.commit(packet.files))
        if packet.call.composed_by:
            self.note(f"{packet.call.composed_by} landed")
        self.seen.update(f"op {change['op']}" for change in packet.call.request["changes"])
        self.trace.append(f"{packet.call.request['reason']} lands from {packet.call.machine}")
        return self.host.head

    def start(self, kind, machine, request=None, launch="plain", spelling=ANY):
        """Begins a call, which then runs among the others."""
        call = Call(
            kind, machine, request, launch, self.spelling() if spelling is ANY else spelling
        )
        vault = self.machines[machine].vault(launch, call.spelling)

        def work():
            self.oracle.on_start(call)
            try:
                return CALLS[kind](self, vault, call)
            except VaultError as error:
                if error.code not in (*EXPECTED_ERRORS, *ALSO_EXPECTED.get(kind, ())):
                    raise
                self.note(f"{kind} failed")

        task = Task(work)
        task.call = call
        self.tasks.append(task)
        self.trace.append(f"{machine} ({launch}, --branch {call.spelling}) starts {kind} {request}")
        return task

    def complete(self, kind, machine, request=None, spelling=ANY, crash_rate=0):
        """Runs a call by itself. Returns its result, or None if it failed or was killed."""
        task = self.start(kind, machine, request, spelling=spelling)
        self.advance(task)
        while not task.done:
            if self.rng.random() < crash_rate:
                self.kill(task)
            else:
                self.advance(task)
        return task.result

    def kill(self, task):
        self.tasks.remove(task)
        task.kill()
        if all(other.call.machine != task.call.machine for other in self.tasks):
            self.machines[task.call.machine].close()
        self.note(f"{task.call.kind} killed")

    def drain(self):
        while self.tasks:
            self.advance(self.rng.choice(self.tasks))

    @contextmanager
    def calm(self):
        """No other call is running, and the network has no faults."""
        self.drain()
        rate, self.fault_rate = self.fault_rate, 0
        self.expired.clear()
        yield
        self.fault_rate = rate

    @contextmanager
    def only_fault(self, kind):
        """No other call is running, and every exchange that can have this fault has it."""
        with self.calm(), patch.object(self, "fault", lambda kinds: kind * (kind in kinds) or None):
            yield

    def _seeded_uuid(self):
        return uuid.UUID(int=self.rng.getrandbits(128))

    def _take(self, weights):
        [step] = self.rng.choices(list(weights), list(weights.values()))
        machine = self.rng.choice([*MACHINES, MACHINES[0]])
        self.clock.seconds += 0.25
        step(self, machine)
        self.oracle.after_step(machine)

    def advance(self, task):
        call = task.call
        self.clock.seconds += 0.25
        task.step()
        self.oracle.after_step(call.machine)
        if not task.done:
            return
        self.tasks.remove(task)
        if call.kind in ("write", "status"):
            outcome = task.result
            self.trace.append(f"{call.machine} on {call.request.get('reason', call.request)}:")
            self.note(f"{outcome.status} {outcome.code}")
            self.oracle.on_outcome(call, outcome.status, outcome.code, outcome.commit)
        elif task.result:
            self.note(f"{call.kind} done")

    def _settle(self):
        """With the faults over, no change may be out of sight, and a resend must get an answer."""
        with self.calm():
            for packet in self.in_flight:
                if self.rng.random() < 0.7:
                    self.deliver(packet)
            for machine, witness in self.oracle.witnesses.items():
                if witness.rows:
                    steps.audit(self, machine)
                    steps.do_as_status_says(self, machine)
            for machine, witness in self.oracle.witnesses.items():
                if witness.has_shared_id():
                    self.note("two requests under one ID")
                for request in filter(witness.holds, self.requests):
                    outcome = self.complete("write", machine, request)
                    self.oracle.on_settled(outcome.status, outcome.message)
            for name, machine in self.machines.items():
                if machine.editor.folder.exists():
                    steps.sync_to_rest(self, name)
