"""Build the library `builtin`: `python scripts/build_library.py DATA PFAM [SWISSPROT]`.

Families are discovered in Swiss-Prot's sequences alone, as by `profund library build --discover`,
and a stopped run resumes. Only then are they named: after the Pfam profiles in the file PFAM, the
Pfam and CATH segments in DATA/domains, or the GO terms of their members. SWISSPROT is a FASTA file
of any release; the default is that of January 2014.
"""

import csv
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import swissprot
from scipy.special import rel_entr

from profund.arrays import Array
from profund.files.sources import read_proteins
from profund.files.streams import open_text
from profund.jobs.libraries import save_library
from profund.library.base import Cutoff, Library, ProfileLibrary, SegmentLibrary
from profund.library.building import from_proteins
from profund.library.catalogue import BUILTIN, named_libraries
from profund.library.discovery.family import Family
from profund.library.reading import read_library
from profund.proteins import Protein
from profund.workers import Workers

MAX_COLUMNS = 2_600_000
SURE, SEGMENTS_PER_FAMILY, LONGEST_NAME = Cutoff(evalue=1e-5), 12, 60
ENCLOSING = {"PF12631"}  # MnmE_helical spans a GTPase domain, and would give its name to Ras


def search(library: Library, sequences: Sequence[str]) -> Array:
    """The hits, weakest first."""
    hits = library.search(sequences, Workers(), SURE, exhaustive=False)
    return np.sort(hits, order="score")


def like_profiles(seeds: Sequence[str], pfam: ProfileLibrary) -> dict[int, str]:
    """Names for the families of whose seed most of a Pfam profile covers a good part."""
    accessions, names = pfam.families.accessions, pfam.families.names
    lengths = dict(zip(pfam.memberships.tolist(), pfam.profiles.lengths.tolist(), strict=True))
    return {
        row: f"like {names[family]}, {accessions[family]}"
        for row, family, start, end, _, _ in search(pfam, seeds).tolist()
        if end - start >= max(0.3 * len(seeds[row]), 0.65 * lengths[family])
        and accessions[family] not in ENCLOSING
    }


def like_segments(
    library: ProfileLibrary, known: Library, titles: dict[str, str]
) -> dict[int, str]:
    """Names for the families that match a good part of a labelled segment, and it of them."""
    assert isinstance(known, SegmentLibrary)
    seen: Counter[str] = Counter()
    chosen = []
    for segment, member in zip(known.segments, known.memberships, strict=True):
        seen[accession := known.families.accessions[member]] += 1
        if seen[accession] <= SEGMENTS_PER_FAMILY and accession in titles:
            chosen.append((segment, titles[accession]))
    lengths = library.profiles.lengths
    return {
        family: f"like {chosen[row][1]}"
        for row, family, start, end, _, _ in search(library, [s for s, _ in chosen]).tolist()
        if end - start >= 0.4 * max(len(chosen[row][0]), lengths[family])
    }


def pfam_titles(folder: Path) -> dict[str, str]:
    with open_text(folder / "Pfam-A.clans.tsv.gz") as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row[0]: f"{row[3]}, {row[0]}" for row in rows}


def cath_titles(folder: Path) -> dict[str, str]:
    with open_text(folder / "cath-names.txt.gz") as file:
        rows = [line.split(maxsplit=2) for line in file if not line.startswith("#")]
    names = {row[0]: re.split(", |;", row[2].strip(": \n"))[0] for row in rows if len(row) == 3}
    return {code: f"{name}, CATH {code}" for code, name in names.items() if name}


def by_enrichment(families: Sequence[Family], proteins: Sequence[Protein]) -> Iterator[str]:
    """Each family's most enriched GO term, with the protein that it grew from."""
    names, ancestors = swissprot.term_names(), swissprot.ancestors()
    own = swissprot.annotations(*swissprot.ASPECTS)
    accessions = [p.id.split("|")[1] if "|" in p.id else p.id for p in proteins]
    members = [{*f.seed["protein"].tolist(), *f.members["protein"].tolist()} for f in families]
    terms = {
        row: set().union(*(ancestors.get(term, ()) for term in own.get(accessions[row], ())))
        for row in set().union(*members)
    }
    background = Counter(term for found in terms.values() for term in found)
    for family, rows in zip(families, members, strict=True):
        counts = Counter(term for row in rows for term in terms[row])
        ranked = [
            (rel_entr(count / len(rows), background[term] / len(terms)) * count, names[term])
            for term, count in counts.items()
            if count >= len(rows) / 3 and len(names[term]) <= LONGEST_NAME
        ]
        enrichment, name = max(ranked, default=(0, ""))
        example = accessions[family.seed["protein"].item()]
        yield f"{name if enrichment > 0.5 else 'conserved region'}, as in {example}"


def named(
    library: ProfileLibrary,
    found: Sequence[Family],
    proteins: Sequence[Protein],
    data: Path,
    pfam: Path,
) -> ProfileLibrary:
    places = (family.seed[["protein", "start", "end"]].item() for family in found)
    seeds = [proteins[row].sequence[start:end] for row, start, end in places]
    folder, workers = data / "domains", Workers()
    names = dict(enumerate(by_enrichment(found, proteins)))
    for file, titles in (("cath-segments", cath_titles), ("pfam-400-segments", pfam_titles)):
        known = read_library(folder / f"{file}.faa.gz", workers)
        names |= like_segments(library, known, titles(folder))
    names |= like_profiles(seeds, read_library(pfam, workers))
    return replace(library, families=replace(library.families, names=tuple(names.values())))


def main(data: Path, pfam: Path, fasta: Path | None = None) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    proteins = read_proteins(fasta or swissprot.fasta())
    swissprot.WORK.mkdir(parents=True, exist_ok=True)
    library, found = from_proteins(
        proteins, Workers(), work=swissprot.WORK, max_columns=MAX_COLUMNS
    )
    save_library(named(library, found, proteins, data, pfam), named_libraries()[BUILTIN])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
