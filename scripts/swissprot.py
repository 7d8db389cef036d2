"""Swiss-Prot of January 2014 with its GO terms, from Debian's `metastudent-data` package.

UniProt's data is under CC BY 4.0. Reading the package needs `blastdbcmd` (Debian's `ncbi-blast+`).
"""

import subprocess
from collections import defaultdict
from pathlib import Path

from profund.files.streams import atomic_output
from profund.folders import cache_folder

PACKAGE = Path("/usr/share/metastudent-data/dataset_201401")
ASPECTS = ("MFO", "BPO", "CCO")
WORK = cache_folder("building")


def fasta() -> Path:
    """The proteins of the package's three databases, each once, by accession."""
    path = WORK / "swissprot.faa"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        sequences = {}
        for aspect in ASPECTS:
            database = PACKAGE / aspect / "goasp.fasta"
            command = ["blastdbcmd", "-db", str(database), "-entry", "all", "-line_length", "99999"]
            lines = subprocess.check_output(command, text=True).splitlines()
            accessions = (header[1:].partition("|")[0] for header in lines[::2])
            sequences.update(zip(accessions, lines[1::2], strict=True))
        with atomic_output(path) as stream:
            stream.writelines(f">{a}\n{sequences[a]}\n".encode() for a in sorted(sequences))
    return path


def annotations(*aspects: str) -> dict[str, set[str]]:
    """Each accession's own GO terms, without their ancestors."""
    terms = defaultdict(set)
    for aspect in aspects:
        for line in (PACKAGE / aspect / "goasp_annot.dat").read_text().splitlines():
            accession, *found = line.split()
            terms[accession].update(found)
    return dict(terms)


def term_names() -> dict[str, str]:
    lines = (PACKAGE / "nameMapping.txt").read_text().splitlines()
    return dict(line.split("\t")[:2] for line in lines)


def ancestors() -> dict[str, set[str]]:
    """Each term with all those that it is, or is part of."""
    parents = defaultdict(set)
    for line in (PACKAGE / "goGraph.txt").read_text().splitlines():
        parent, child, _, relation = line.split("\t")
        if relation in ("is_a", "part_of"):
            parents[child].add(parent)
    closed: dict[str, set[str]] = {}

    def close(term: str) -> set[str]:
        if term not in closed:
            closed[term] = {term}.union(*map(close, parents.get(term, ())))
        return closed[term]

    return {term: close(term) for term in term_names()}
