"""Showing how far a job is, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_LOG_SECONDS = 30

logger = logging.getLogger(__name__)


@contextmanager
def showing(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that adds a fraction of the job to a bar or, in a log, to a line."""
    if not sys.stderr.isatty():
        yield _Lines(title)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=120,
    ) as bar:
        task = bar.add_task(title, total=1)
        yield lambda step: bar.advance(task, step)


class _Lines:
    """The pace is the average since the first line, before which a resumed run skips ahead."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.done = self.done_at_start = 0.0
        self.shown_at = self.started_at = time.monotonic()

    def __call__(self, step: float) -> None:
        self.done += step
        now = time.monotonic()
        if now >= self.shown_at + _LOG_SECONDS and self.done_at_start < self.done < 0.999:
            pace = (now - self.started_at) / (self.done - self.done_at_start)
            left = timedelta(seconds=round(pace * (1 - self.done)))
            logger.info("%s: %d%%, about %s left", self.title, 100 * self.done, left)
            if not self.done_at_start:
                self.done_at_start, self.started_at = self.done, now
            self.shown_at = now
