"""Real processes to run, watch and kill."""

import multiprocessing
import os
import time

from faults.spy import Spy

_PATIENCE = 120  # only so that a hang ends

# Imports would take most of the suite's time, so each process is forked from one that has them.
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        *("pytest", "profund.cli", "profund.encoder.graph", "profund.encoder.network"),
        *("profund.jobs.learning", "profund.jobs.predicting", "profund.jobs.searching"),
    ]
)


def until(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class Process:
    """As `python -m module arguments`. `settings` are those of `Spy`."""

    def __init__(self, notes, module, arguments, *, env=(), **settings):
        self.notes = notes
        for name in ("work", "steps", "errors"):
            (notes / name).touch()
        spy = Spy(notes, env={**os.environ, **dict(env)}, **settings)
        self._process = _context.Process(target=spy.run, args=(module, list(map(str, arguments))))
        self._process.start()

    def noted(self, name):
        return (self.notes / name).read_text().splitlines()

    @property
    def work(self):
        """A line for each result that it computed."""
        return self.noted("work")

    @property
    def messages(self):
        """Its standard error, less the lines of progress that a slow machine adds."""
        return [line for line in self.noted("errors") if "%, about" not in line]

    def stalled(self):
        until(lambda: (self.notes / "stalled").exists() or not self._process.is_alive())
        assert self._process.is_alive(), self.messages
        return self

    def carry_on(self):
        (self.notes / "stalled").unlink()

    def signal(self, number):
        os.kill(self._process.pid, number)
        return self

    def ends(self, code=0):
        self._process.join(_PATIENCE)
        assert self._process.exitcode == code, self.messages
        return self

    def fails(self, code, words):
        (line,) = self.ends(code).messages
        assert line.startswith("profund: error: ") and words in line

    def kill(self):
        self._process.kill()
        self._process.join()
