"""Every command through the command line and the API: `python benchmarks/commands.py DATA [N...]`.

The proteins are distinct pieces of real ones, 50 residues each. The command line's time is that of
a whole process, and the API's that of a second call in a running one. Nothing is cached.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from common import MMSEQS_EXAMPLES, PROFUND, THREADS, machine, run, table

import profund
from profund.files.fasta import write_fasta

SIZES, LENGTH = (1, 1000, 60_000), 50
MOST_ENCODED, FEWEST_LABELLED = 1000, 20
RUNTIME = profund.Runtime(threads=THREADS, cache=False)


def jobs(
    fasta: Path, labels: Path, size: int
) -> Iterator[tuple[Sequence[object], Callable[[], object]]]:
    """Each command's arguments, and the call that does the same."""
    out, how = ("-o", fasta.with_suffix(".out")), {"runtime": RUNTIME}
    if size <= MOST_ENCODED:
        yield ("predict", fasta, *out), lambda: profund.predict(fasta, **how)
    yield ("domains", fasta, *out), lambda: list(profund.find_domains(fasta, **how))
    yield ("search", fasta, fasta, *out), lambda: list(profund.search_proteins(fasta, **how))
    yield (
        ("features", fasta, "--kind", "pseaac", *out),
        lambda: profund.featurise(fasta, "pseaac", **how).save(out[1]),
    )
    yield ("reduce", fasta, *out), lambda: profund.reduce(fasta, **how)
    if FEWEST_LABELLED <= size <= MOST_ENCODED:
        yield ("split", fasta, labels, *out), lambda: profund.split(fasta, labels, **how)
        yield ("train", fasta, labels, *out), lambda: profund.train(fasta, labels, **how)
        yield (
            ("evaluate", fasta, labels, "--method", "svm"),
            lambda: profund.evaluate(fasta, labels, method="svm", **how),
        )


def rows(data: Path, sizes: Sequence[int], work: Path) -> Iterator[Sequence[object]]:
    files = MMSEQS_EXAMPLES / "DB.fasta.gz", data / "yeast-proteome.faa.gz"
    sequences = (p.sequence for file in files for p in profund.read_proteins(file))
    pieces = (s[i : i + LENGTH] for s in sequences for i in range(0, len(s) - LENGTH, LENGTH))
    distinct = list(dict.fromkeys(pieces))
    fasta, labels = work / "proteins.faa", work / "labels.tsv"
    for size in sizes:
        proteins = profund.read_proteins(distinct[:size])
        with fasta.open("wb") as stream:
            write_fasta(proteins, stream)
        labels.write_text("".join(f"{p.id}\tclass{p.sequence.count('L') // 3}\n" for p in proteins))
        for arguments, call in jobs(fasta, labels, size):
            usage = run(*PROFUND, *arguments, "--threads", THREADS)
            if size == 1:
                call()
            start = time.perf_counter()
            call()
            seconds = f"{usage.seconds:.1f} s", f"{time.perf_counter() - start:.2f} s"
            yield f"`{arguments[0]}`", f"{size:,}", *seconds, f"{usage.megabytes:.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = rows(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or SIZES, Path(folder))
        table(machine(), ["command", "proteins", "command line", "API", "peak memory"], found)
