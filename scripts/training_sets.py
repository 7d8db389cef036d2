"""The proteins and labels that the built-in models learn from."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import swissprot

from profund.dataset import Dataset
from profund.files.labels import read_dataset
from profund.files.sources import read_proteins
from profund.files.streams import open_text
from profund.library.discovery.rounds import load_corpus
from profund.proteins import Protein
from profund.workers import Workers

REPRESENTATIVES, FOR_FUNCTION, LENGTHS = 11_000, 21_000, range(40, 901)
ROOTS = {"GO:0003674", "GO:0008150"}
FEWEST_MEMBERS = 15

MEMBRANE_TYPES = (
    *("type_I", "type_II", "type_III", "type_IV", "multipass"),
    *("lipid_anchor", "gpi_anchor", "peripheral"),
)
# The most that each set gives of its common classes. Later sets overrule earlier ones.
MEMBRANE_SETS = {
    "chou-elrod": {"multipass": 600, "type_I": 400},
    "memtype-2l": {"multipass": 2000},
    "imem-seq": {"multipass": 100, "type_I": 100, "peripheral": 400},
    "human": {"multipass": 200, "type_I": 300, "peripheral": 300, "soluble": 600},
}
LONGEST = {"chou-elrod": 2000, "memtype-2l": 2000, "imem-seq": 800, "human": 800}
MEMBRANE = "GO:0016020"
SOLUBLE_PLACES = {"GO:0005737", "GO:0005634", "GO:0005576", "GO:0042597"}
"""Cytoplasm, nucleus, outside the cell, periplasm."""


@cache
def representatives(count: int = REPRESENTATIVES) -> list[Protein]:
    """Swiss-Prot proteins with both a function and a process, no two of them close relatives.

    One that stands for many is likelier to be drawn, since its family is likelier to be met.
    """
    proteins = read_proteins(swissprot.fasta())
    weights = load_corpus([p.sequence for p in proteins], Workers(), swissprot.WORK).weights
    annotated = swissprot.annotations("MFO").keys() & swissprot.annotations("BPO").keys()
    fit = [p.id in annotated and len(p.sequence) in LENGTHS and not p.problem for p in proteins]
    chances = np.sqrt(weights) * fit
    rng = np.random.default_rng(0)
    rows = rng.choice(len(proteins), count, replace=False, p=chances / chances.sum())
    return [proteins[row] for row in np.sort(rows)]


def function_set(data: Path) -> Dataset:
    import obonet

    slim = obonet.read_obo(data / "function" / "goslim_generic.obo").nodes(data="namespace")
    wanted = {id for id, space in slim if space in ("molecular_function", "biological_process")}
    ancestors, own = swissprot.ancestors(), swissprot.annotations("MFO", "BPO")
    proteins = representatives(FOR_FUNCTION)
    labels = {
        p.id: set().union(*(ancestors.get(term, ()) for term in own[p.id])) & (wanted - ROOTS)
        for p in proteins
    }
    terms, counts = np.unique([t for found in labels.values() for t in found], return_counts=True)
    common = set(terms[counts >= FEWEST_MEMBERS].tolist())
    kept = {id: sorted(found & common) for id, found in labels.items() if found & common}
    return read_dataset([p for p in proteins if p.id in kept], kept)


def yeast_set(data: Path) -> Dataset:
    """With FunCat's names for its codes."""
    folder = data / "function" / "yeast"
    coded = read_dataset(folder / "proteins.faa.gz", folder / "labels.tsv")
    with open_text(data / "function" / "funcat-names.tsv") as file:
        names = {row["code"]: row["name"] for row in csv.DictReader(file, delimiter="\t")}
    labels = [[names[coded.classes[c]] for c in np.flatnonzero(row)] for row in coded.labels]
    return read_dataset(coded.proteins, labels)


def membrane_set(data: Path) -> Dataset:
    """Merged by sequence. An id starts with the name of the set that gave the label."""
    merged = {
        protein.sequence: (f"{source}/{protein.id}", label)
        for source, protein, label in (*_soluble(data), *_typed(data))
    }
    proteins = [(id, sequence) for sequence, (id, _) in merged.items()]
    return read_dataset(proteins, [label for _, label in merged.values()])


def _typed(data: Path) -> Iterator[tuple[str, Protein, str]]:
    for name, caps in MEMBRANE_SETS.items():
        folder = data / "membrane" / name
        dataset = read_dataset(folder / "proteins.faa.gz", folder / "labels.tsv")
        members = defaultdict(list)
        for protein, row in zip(dataset.proteins, dataset.labels, strict=True):
            labels = {dataset.classes[column] for column in np.flatnonzero(row)}
            label, *others = labels - {"lipid_anchor"} if "gpi_anchor" in labels else labels
            known = not others and label in (*MEMBRANE_TYPES, "soluble")
            if known and len(protein.sequence) <= LONGEST[name]:
                members[label].append(protein)
        for label, proteins in members.items():
            chosen = random.Random(0).sample(proteins, caps.get(label, len(proteins)))
            yield from ((name, protein, label) for protein in chosen)


def _soluble(data: Path) -> Iterator[tuple[str, Protein, str]]:
    """Soluble proteins of every kingdom, and TMbed's barrels and bundles of known structure."""
    ancestors, places = swissprot.ancestors(), swissprot.annotations("CCO")
    for protein in representatives()[::2]:
        terms = set().union(*(ancestors.get(term, ()) for term in places.get(protein.id, ())))
        if terms & SOLUBLE_PLACES and MEMBRANE not in terms:
            yield "swiss-prot", protein, "soluble"
    folder = data / "membrane" / "tmbed"
    proteins = read_proteins(folder / "proteins.faa.gz")
    with open_text(folder / "topology.tsv.gz") as file:
        rows = csv.DictReader(file, delimiter="\t")
        topologies = {row["id"]: row["topology"] for row in rows if row["blacklisted"] == "0"}
    for number, protein in enumerate(proteins):
        if topology := topologies.get(protein.id):
            spans = "".join(c if c in "HhBb" else " " for c in topology).split()
            if len(spans) > 1:
                yield "tmbed", protein, "multipass"
            elif not spans and number % 3 == 0:
                yield "tmbed", protein, "soluble"
