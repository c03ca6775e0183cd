"""Runs calls one at a time, switching between them only where they pause. So a seed replays."""

import threading
from datetime import UTC, datetime, timedelta


class Crash(BaseException):
    """Ends a call as kill -9 would: nothing in the product catches it."""


class Task:
    _running = threading.local()

    def __init__(self, work):
        self.done = self.crashing = False
        self.result = self.error = None
        self._go, self._paused = threading.Lock(), threading.Lock()
        self._go.acquire()
        self._paused.acquire()
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    @classmethod
    def current(cls):
        return getattr(cls._running, "task", None)

    @classmethod
    def pause(cls):
        if task := cls.current():
            task._paused.release()
            task._go.acquire()
            if task.crashing:
                raise Crash

    def step(self):
        self._go.release()
        self._paused.acquire()
        if self.error:
            raise self.error

    def kill(self):
        self.crashing = True
        while not self.done:
            self.step()

    def _run(self, work):
        self._running.task = self
        self._go.acquire()
        try:
            self.result = None if self.crashing else work()
        except Crash:
            pass
        except Exception as error:
            self.error = error
        self.done = True
        self._paused.release()


class SimulatedClock:
    seconds = 0.0

    def now(self):
        return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=self.seconds)

    def monotonic(self):
        return self.seconds

    def sleep(self, seconds):
        self.seconds += seconds
        Task.pause()


class MachineClock:
    """One machine's view of the true clock. Its wall time may be wrong, and may jump."""

    def __init__(self, true):
        self.monotonic, self.sleep, self._true = true.monotonic, true.sleep, true
        self.error = timedelta()

    def now(self):
        return self._true.now() + self.error
