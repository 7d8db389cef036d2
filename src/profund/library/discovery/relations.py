"""Which proteins match which, and where: what discovery starts from."""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from profund.arrays import Array, Ints
from profund.errors import ProfundError
from profund.search.sequences import Limits, align
from profund.workers import Workers

OWN_ENGINE_RESIDUES = 15_000_000
"""Up to here the exhaustive search takes minutes. Past it, MMseqs2 and DIAMOND stand in."""

_FIELDS = ("query", "target", "query_start", "query_end", "target_start", "target_end", "identical")
MATCH = np.dtype([(name, np.int32) for name in _FIELDS])
"""Row numbers and residues, which are counted from 0 with the end excluded."""

_EVALUE = 1e-4


@dataclass(frozen=True)
class Relations:
    weights: Ints
    """How many proteins each stands for: 0 for one that a close relative represents."""
    matches: Array
    """MATCH records between different proteins, in both directions and in order of query."""

    def of(self, protein: int) -> Array:
        return self.matches[slice(*self._bounds[protein : protein + 2])]

    @cached_property
    def _bounds(self) -> Ints:
        return np.searchsorted(self.matches["query"].copy(), np.arange(len(self.weights) + 1))


def relate(sequences: Sequence[str], workers: Workers, scratch: Path) -> Relations:
    residues = sum(map(len, sequences))
    if residues <= OWN_ENGINE_RESIDUES:
        weights: Ints = np.ones(len(sequences), np.int64)
        found = align(sequences, sequences, Limits(_EVALUE, residues), workers)
        table = np.column_stack([found[name] for name in _FIELDS])
    else:
        weights = _cluster(sequences, workers.threads, scratch)
        table = _all_against_all(sequences, np.flatnonzero(weights), workers.threads, scratch)
        workers.advance(1)
    table[:, [2, 4]] -= 1
    table = np.vstack([table, table[:, [1, 0, 4, 5, 2, 3, 6]]])
    table = table[table[:, 0] != table[:, 1]]
    distinct = np.unique(table[:, 0] * np.int64(len(sequences)) + table[:, 1], return_index=True)[1]
    return Relations(weights, table[distinct].astype(np.int32).view(MATCH).ravel())


def _cluster(sequences: Sequence[str], threads: int, scratch: Path) -> Ints:
    proteins = _write(sequences, range(len(sequences)), scratch / "all.faa")
    options = ("--min-seq-id", 0.5, "-c", 0.8, "--cov-mode", 1, "--kmer-per-seq", 40)
    _run(
        "mmseqs",
        "easy-linclust",
        proteins,
        scratch / "all",
        scratch / "mmseqs",
        *options,
        "--threads",
        threads,
    )
    representatives = np.loadtxt(scratch / "all_cluster.tsv", np.int64, usecols=0)
    return np.bincount(representatives, minlength=len(sequences))


def _all_against_all(sequences: Sequence[str], rows: Ints, threads: int, scratch: Path) -> Ints:
    proteins, found = (
        _write(sequences, rows.tolist(), scratch / "some.faa"),
        scratch / "matches.tsv",
    )
    columns = ("qseqid", "sseqid", "qstart", "qend", "sstart", "send", "nident")
    options = (
        "--evalue",
        _EVALUE,
        "--max-target-seqs",
        40,
        "--index-chunks",
        1,
        "--threads",
        threads,
    )
    _run("diamond", "makedb", "--in", proteins, "--db", scratch / "some", "--threads", threads)
    _run(
        "diamond",
        "blastp",
        "-q",
        proteins,
        "-d",
        scratch / "some",
        "-o",
        found,
        "--outfmt",
        6,
        *columns,
        *options,
    )
    return np.loadtxt(found, np.int32, ndmin=2)


def _write(sequences: Sequence[str], rows: Sequence[int], path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(f">{row}\n{sequences[row]}\n" for row in rows)
    return path


def _run(program: str, *arguments: object) -> None:
    if not (shutil.which("mmseqs") and shutil.which("diamond")):
        raise ProfundError(
            f"discovery in more than {OWN_ENGINE_RESIDUES:,} residues needs MMseqs2 and DIAMOND "
            "on the PATH (in Debian, mmseqs2 and diamond-aligner)"
        )
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if done.returncode:
        last_line = (done.stderr or done.stdout).strip().rpartition("\n")[2]
        raise ProfundError(f"{program} failed with exit code {done.returncode}: {last_line}")
