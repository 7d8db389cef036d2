"""What a test's process runs: profund or Dask, with a log of its work and a place to stop at."""

import os
import resource
import runpy
import signal
import sys
import time
import zlib
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import profund
from profund.features import batch
from profund.jobs import predicting, searching
from profund.runtime import Step

BATCH = 3000
"""Residues: the 120 proteins of the `data` fixture make about ten batches."""


@dataclass
class Spy:
    notes: Path
    """A folder for `work`, `steps`, `errors`, `stalled` and `peak`."""
    cwd: Path
    env: dict = field(default_factory=dict)
    batch_residues: int = BATCH
    stall: int | None = None
    """After this many results, hang for as long as the file `stalled` exists."""
    hidden: Path | None = None
    """A folder that cannot be read, as on another machine."""
    disk: int | None = None
    """The size in bytes past which no file can grow."""
    memory: int | None = None
    """The bytes that may be allocated, beyond what imports took."""
    version: str = profund.__version__

    def run(self, module, arguments):
        os.chdir(self.cwd)
        os.environ.update({name: str(value) for name, value in self.env.items()})
        for descriptor, path in ((1, os.devnull), (2, self.notes / "errors")):
            os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        if self.disk:
            resource.setrlimit(resource.RLIMIT_FSIZE, (self.disk,) * 2)
        if self.memory:
            held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_DATA, (held + self.memory,) * 2)
        self._watch()
        sys.argv = [module, *arguments]
        try:
            runpy.run_module(module, run_name="__main__")
        finally:
            self._note("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)

    def _note(self, name, line):
        with (self.notes / name).open("a") as file:
            print(line, file=file)

    def _watch(self):
        results, computed = count(), batch.computed

        def noting(source, sequences, workers):
            for sequence, value in computed(source, sequences, workers):
                if next(results) == self.stall:
                    self._note("stalled", "")
                    while (self.notes / "stalled").exists():
                        time.sleep(0.02)
                self._note("work", f"{source.key.split()[0]} {zlib.crc32(sequence.encode())}")
                yield sequence, value

        def receiving(step, state):
            self._note("steps", "received")
            vars(step).update(state)

        def hiding(event, arguments):
            if event == "open" and str(arguments[0]).startswith(str(self.hidden)):
                raise FileNotFoundError(arguments[0])

        batch.computed = noting
        predicting.BATCH_RESIDUES = searching.BATCH_RESIDUES = self.batch_residues
        Step.__setstate__, profund.__version__ = receiving, self.version
        if self.hidden:
            sys.addaudithook(hiding)
