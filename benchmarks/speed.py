"""Search and embedding beside the peers: `python benchmarks/speed.py DATA PFAM [JOB...]`.

Each is a whole process on two threads, with no cached feature. PFAM is a file of profiles. A JOB is
one of JOBS, alone or with a set of proteins, as in `search:bacteria`. BLASTP takes a sample of the
queries, and its time is scaled up by their share of the residues.
"""

import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyhmmer
from common import MMSEQS_EXAMPLES, PROFUND, THREADS, machine, run, table

from profund import Protein, read_proteins
from profund.files.fasta import write_fasta

BLAST_STEP, EMBEDDING_RESIDUES, EVALUE = 10, 60_000, 1e-3
PEERS = (sys.executable, Path(__file__).with_name("peers.py"))
BACTERIA = re.compile(
    "OS=(Escherichia|Mycobacterium|Staphylococcus|Streptococcus|Bacillus|Pseudomonas|Salmonella|"
    "Vibrio|Streptomyces|Clostridium|Lactobacillus|Burkholderia|Helicobacter|Klebsiella) (?!phage)"
)
Row = tuple[str, str, float, float, str]
"""The job, the peer, its seconds, ours, and how the results agree."""


@dataclass(frozen=True)
class Bench:
    data: Path
    pfam: Path
    work: Path
    proteins: Sequence[Protein] = ()

    def fasta(self, name: str, proteins: Sequence[Protein], step: int = 1) -> Path:
        """With row numbers for ids, which every peer leaves alone."""
        with (self.work / name).open("wb") as stream:
            numbered = [replace(p, id=str(row)) for row, p in enumerate(proteins)]
            write_fasta(numbered[::step], stream)
        return self.work / name

    def ours(self, *arguments: object) -> tuple[float, list[list[str]]]:
        output = self.work / "ours.tsv"
        seconds = run(*PROFUND, *arguments, "-o", output, "--threads", THREADS).seconds
        return seconds, _rows(output)

    def blast(self, targets: Path) -> tuple[float, set[tuple[str, str]]]:
        output, database = self.work / "blast.tsv", self.work / "blast"
        setting_up = run("makeblastdb", "-in", targets, "-dbtype", "prot", "-out", database).seconds
        seconds = run(
            *("blastp", "-query", self.fasta("some.faa", self.proteins, BLAST_STEP)),
            *("-db", database, "-evalue", EVALUE, "-max_target_seqs", 100_000),
            *("-outfmt", 6, "-out", output, "-num_threads", THREADS, "-mt_mode", 1),
        ).seconds
        scale = _residues(self.proteins) / _residues(self.proteins[::BLAST_STEP])
        return setting_up + seconds * scale, _pairs(_rows(output))

    def diamond(self, proteins: Path, mode: str) -> tuple[float, set[tuple[str, str]]]:
        output = self.work / "diamond.tsv"
        seconds = run(
            *("diamond", "blastp", "-q", proteins, "-d", proteins, "-o", output, mode),
            *("-k", 0, "-e", 10 * EVALUE, "-p", THREADS),
        ).seconds
        return seconds, _pairs(_rows(output))


def profiles(bench: Bench) -> Iterator[Row]:
    proteins, output = bench.fasta("all.faa", bench.proteins), bench.work / "hmmer.txt"
    ours, rows = bench.ours("domains", proteins, "--library", bench.pfam)
    found = {(r[0], r[1], r[3], r[4]): float(r[5]) for r in rows[1:]}
    options = "--cut_ga", "--noali", "--cpu", THREADS, "--domtblout", output
    seconds = run("hmmsearch", *options, bench.pfam, proteins).seconds
    true = {(r[0], r[4].split(".")[0], r[17], r[18]): float(r[13]) for r in _rows(output, None)}
    same = sum(abs(found.get(hit, np.inf) - score) < 0.11 for hit, score in true.items())
    agreement = f"{same / len(true):.1%} of {len(true):,} hits, {len(found.keys() - true)} extra"
    yield "`domains`, Pfam", "`hmmsearch --cut_ga`", seconds, ours, agreement
    yield (
        "`domains`, Pfam",
        "pyhmmer",
        run(*PEERS, "pyhmmer", bench.pfam, proteins).seconds,
        ours,
        "",
    )


def search(bench: Bench) -> Iterator[Row]:
    proteins = bench.fasta("all.faa", bench.proteins)
    ours, rows = bench.ours("search", proteins, proteins)
    seconds, true = bench.blast(proteins)
    yield "`search`", "BLASTP", seconds, ours, _recall(_pairs(rows), true)
    for mode in ("--ultra-sensitive", "--very-sensitive"):
        seconds, pairs = bench.diamond(proteins, mode)
        yield "`search`", f"DIAMOND `{mode}`", seconds, ours, f"it finds {_recall(pairs, true)}"


def mmseqs(bench: Bench) -> Iterator[Row]:
    proteins, output = bench.fasta("all.faa", bench.proteins), bench.work / "mmseqs.tsv"
    files = proteins, proteins, output, bench.work / "mmseqs"
    seconds = run("mmseqs", "easy-search", *files, "-s", 7.5, "--threads", THREADS).seconds
    ours, rows = bench.ours("search", proteins, proteins)
    theirs = _pairs([row for row in _rows(output) if float(row[10]) < EVALUE])
    shared = f"{len(theirs & _pairs(rows)) / len(theirs):.1%} of its {len(theirs):,} pairs"
    yield "`search`", "MMseqs2 `-s 7.5`", seconds, ours, shared


def segments(bench: Bench) -> Iterator[Row]:
    library = bench.data / "domains" / "cath-segments.faa.gz"
    known = read_proteins(library)
    ours, rows = bench.ours("domains", bench.fasta("all.faa", bench.proteins), "--library", library)
    seconds, pairs = bench.blast(bench.fasta("segments.faa", known))
    true = {(protein, known[int(row)].description) for protein, row in pairs}
    yield "`domains`, CATH", "BLASTP", seconds, ours, _recall(_pairs(rows), true)


def embedding(bench: Bench) -> Iterator[Row]:
    step = _residues(bench.proteins) // EMBEDDING_RESIDUES
    proteins, theirs = bench.fasta("some.faa", bench.proteins, step), bench.work / "theirs.npy"
    one = bench.fasta("one.faa", [Protein("", "MKTAYIAKQRQISFVKSHFSRQ")])
    idle = run(*PEERS, "transformers", one, theirs).seconds
    seconds = run(*PEERS, "transformers", proteins, theirs).seconds
    our_idle = bench.ours("features", one, "--kind", "embedding")[0]
    ours, rows = bench.ours("features", proteins, "--kind", "embedding")
    a, b = np.array([row[1:] for row in rows[1:]], float), np.load(theirs)
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    agreement = f"cosine {cosines.mean():.4f}, at least {cosines.min():.4f}"
    job = f"`features --kind embedding`, {_residues(bench.proteins[::step]):,} residues"
    yield job, "transformers, fp32", seconds, ours, agreement
    yield "the same, less start-up", "transformers, fp32", seconds - idle, ours - our_idle, ""
    predicting = bench.ours("predict", proteins)[0] - bench.ours("predict", one)[0]
    yield "`predict`, less start-up", "transformers, embedding only", seconds - idle, predicting, ""
    domains = bench.ours("domains", bench.fasta("more.faa", bench.proteins, step // 5))[0]
    share = domains / _residues(bench.proteins[:: step // 5]) * _residues(bench.proteins[::step])
    yield "its search of `builtin`", "the whole `predict`", predicting, share, ""


def start_up(bench: Bench) -> Iterator[Row]:
    one = bench.fasta("one.faa", bench.proteins[100:101])
    for name, arguments in (("`--help`", ["--help"]), ("`predict`, one protein", ["predict", one])):
        yield (
            name,
            "",
            np.nan,
            float(np.median([run(*PROFUND, *arguments).seconds for _ in "123"])),
            "",
        )


def many_profiles(bench: Bench) -> Iterator[Row]:
    """The profiles over and over under new names, until there are as many as in Pfam."""
    with pyhmmer.plan7.HMMFile(bench.pfam) as file:
        hmms = list(file)
    with (bench.work / "many.h3m").open("wb") as stream:
        for number in range(25_000):
            hmm = hmms[number % len(hmms)]
            hmm.name = hmm.accession = f"copy{number}"
            hmm.write(stream, binary=True)
    proteins = bench.fasta("all.faa", bench.proteins)
    usage = run(*PROFUND, "domains", proteins, "--library", stream.name, "--threads", THREADS)
    yield "`domains`, 25,000 profiles", "", np.nan, usage.seconds, f"{usage.megabytes:.0f} MB"


def large_search(bench: Bench) -> Iterator[Row]:
    proteins = bench.fasta("all.faa", bench.proteins)
    output = bench.work / "ours.tsv"
    usage = run(*PROFUND, "search", proteins, proteins, "-o", output, "--threads", THREADS)
    yield "`search`", "", np.nan, usage.seconds, f"{usage.megabytes:.0f} MB"


def diamond(bench: Bench) -> Iterator[Row]:
    proteins = bench.fasta("all.faa", bench.proteins)
    ours = bench.ours("search", proteins, proteins)[0]
    for mode in ("--ultra-sensitive", "--very-sensitive"):
        yield "`search`", f"DIAMOND `{mode}`", bench.diamond(proteins, mode)[0], ours, ""


def avx2(bench: Bench) -> Iterator[Row]:
    """Our kernels compiled for Haswell, on this CPU. ONNX Runtime cannot be held back so."""
    proteins, one = (
        bench.fasta("all.faa", bench.proteins),
        bench.fasta("one.faa", bench.proteins[:9]),
    )
    haswell = "env", "NUMBA_CPU_NAME=haswell", "NUMBA_CPU_FEATURES=+avx,+avx2,+fma,+bmi,+bmi2"
    for job, command, *rest in (
        ("`domains`, Pfam", "domains", "--library", bench.pfam),
        ("`search`", "search", proteins),
    ):
        run(*haswell, *PROFUND, command, one, *rest)  # compiles
        seconds = run(*haswell, *PROFUND, command, proteins, *rest, "--threads", THREADS).seconds
        yield f"{job}, AVX2", "", np.nan, seconds, ""


JOBS = {
    job.__name__: job
    for job in (
        *(profiles, search, mmseqs, segments, embedding, start_up),
        *(many_profiles, large_search, diamond, avx2),
    )
}
DEFAULT_JOBS = (
    *("profiles", "search", "mmseqs", "segments", "embedding", "start_up", "many_profiles"),
    *(f"{job}:{name}" for name in ("bacteria", "uniprot") for job in ("profiles", "search")),
    *("avx2", "diamond:examples", "diamond:tenfold", "large_search:tenfold"),
)


def protein_set(name: str, data: Path) -> list[Protein]:
    if name == "yeast":
        return read_proteins(data / "function" / "yeast" / "proteins.faa.gz")
    examples = read_proteins(MMSEQS_EXAMPLES / "DB.fasta.gz")
    if name == "tenfold":
        sets = (data / "membrane" / n / "proteins.faa.gz" for n in ("human", "tmbed", "imem-seq"))
        return [
            *protein_set("yeast", data),
            *examples,
            *(p for s in sets for p in read_proteins(s)),
        ]
    bacteria = [protein for protein in examples if BACTERIA.match(_species(protein))]
    return {"bacteria": bacteria, "uniprot": examples[::8], "examples": examples}[name]


def _species(protein: Protein) -> str:
    return protein.description[protein.description.find("OS=") :]


def _residues(proteins: Sequence[Protein]) -> int:
    return sum(len(protein.sequence) for protein in proteins)


def _rows(path: Path, separator: str | None = "\t") -> list[list[str]]:
    return [line.split(separator) for line in path.read_text().splitlines() if line[0] != "#"]


def _pairs(rows: list[list[str]]) -> set[tuple[str, str]]:
    return {(row[0], row[1]) for row in rows}


def _recall(found: set[tuple[str, str]], true: set[tuple[str, str]]) -> str:
    return f"{len(found & true) / len(true):.1%} of BLASTP's {len(true):,} pairs"


def main(data: Path, pfam: Path, jobs: Sequence[str]) -> None:
    def rows() -> Iterator[Sequence[str]]:
        for job in jobs:
            name, _, source = job.partition(":")
            proteins = protein_set(source or "yeast", data)
            size = f"{source or 'yeast'}: {len(proteins):,}, {_residues(proteins) / 1e6:.1f}M"
            with tempfile.TemporaryDirectory() as work:
                for what, peer, theirs, ours, note in JOBS[name](
                    Bench(data, pfam, Path(work), proteins)
                ):
                    ratio = (f"{theirs:.1f} s", f"{theirs / ours:.1f}") if peer else ("", "")
                    yield what, size, f"{ours:.1f} s", peer, *ratio, note

    headings = ["job", "proteins, residues", "profund", "peer", "its time", "ratio", "agreement"]
    table(machine(), headings, rows())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or DEFAULT_JOBS)
