"""What the benchmarks share: where the data is, timing, and printing tables."""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from profund.dataset import Dataset
from profund.files.labels import read_dataset
from profund.folders import cache_folder

PROFUND = (sys.executable, "-m", "profund")
MMSEQS_EXAMPLES = Path("/usr/share/doc/mmseqs2/example-data")
THREADS = 2


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


def labelled(folder: Path) -> Dataset:
    return read_dataset(folder / "proteins.faa.gz", folder / "labels.tsv")


def run(*command: object) -> Usage:
    """Time a whole process. profund gets its prepared encoder, and no cached feature."""
    with tempfile.TemporaryDirectory() as cache:
        Path(cache, "encoders").symlink_to(cache_folder("encoders"))
        report = Path(cache, "usage")
        # GNU time, because a direct child's peak memory would start from this process's.
        done = subprocess.run(
            ["time", "-f", "%e %M", "-o", report, *map(str, command)],
            env=os.environ | {"PROFUND_CACHE": cache},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
        seconds, kilobytes = map(float, report.read_text().split())
        return Usage(seconds, kilobytes / 1024)


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    facts = dict(map(str.strip, line.split(":", 1)) for line in lines if ":" in line)
    name = facts.get("model name", platform.processor())
    return f"{name} (family {facts.get('cpu family')}, model {facts.get('model')})"


def percent(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.1%}"


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
