"""Classes that lie within others: dotted codes such as FunCat and EC, or an ontology."""

import io
import logging
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path

import numpy as np
from scipy import sparse

from profund.arrays import Sparse
from profund.dataset import Dataset
from profund.errors import DataError
from profund.files.streams import FilePath, open_text

AUTO, NONE, DOTTED = "auto", "none", "dotted"

_CODE = re.compile(r"(EC[ :]?)?\d+(\.(n?\d+|-))*")
_TERM = re.compile(r"\[(\w+:\w+)\]$")  # UniProt exports "name [GO:0005524]"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hierarchy:
    ancestry: Sparse
    """(classes, classes): true where the column is the row or one of its ancestors."""
    names: tuple[str, ...]


Lineage = Callable[[str], set[str]]


def with_ancestors(dataset: Dataset, choice: FilePath) -> tuple[Dataset, Hierarchy | None]:
    """Put each protein in its classes' ancestors too. `choice` may also be an OBO file.

    AUTO takes labels for codes only if some have three levels, since `1.10` may be just a name.
    """
    if choice == AUTO:
        coded = all(map(_CODE.fullmatch, dataset.classes))
        choice = DOTTED if coded and any(c.count(".") > 1 for c in dataset.classes) else NONE
    if choice == NONE:
        return dataset, None
    lineage, names = (
        (_prefixes, {}) if choice == DOTTED else _read_ontology(choice, dataset.classes)
    )
    lineages = [lineage(label) for label in dataset.classes]
    # An ancestor of every protein is always right, and calling it would flatter the accuracy.
    universal = set.intersection(*lineages)
    if any(found == universal for found in lineages):  # some protein has no other class
        universal -= {c for c in universal if lineage(c) >= universal}
    classes = tuple(sorted(set().union(*lineages) - universal))
    if len(classes) < 2:
        raise DataError(f"the labels all name one class, {classes[0]!r}; at least two are needed")
    logger.info("read the labels as a hierarchy of %d classes", len(classes))
    labels = dataset.labels @ _relate(dataset.classes, classes, lineage)
    hierarchy = Hierarchy(
        _relate(classes, classes, lineage), tuple(names.get(c, c) for c in classes)
    )
    return replace(dataset, classes=classes, labels=labels), hierarchy


def _relate(rows: Sequence[str], columns: Sequence[str], lineage: Lineage) -> Sparse:
    place = {label: column for column, label in enumerate(columns)}
    cells = sorted(
        (row, place[up]) for row, label in enumerate(rows) for up in lineage(label) if up in place
    )
    ends = tuple(np.array(cells, np.int32).T)
    return sparse.csr_array((np.ones(len(cells), bool), ends), shape=(len(rows), len(columns)))


def _prefixes(code: str) -> set[str]:
    levels = re.sub(r"(\.-)+$", "", code).split(".")
    return {".".join(levels[:depth]) for depth in range(1, len(levels) + 1)}


def _stanzas(path: FilePath) -> io.StringIO:
    """Laid out as obonet needs: under a header, and with blank lines only between stanzas."""
    if path != "-" and not Path(path).exists():
        raise DataError(f"{path}: no such file, nor a kind of hierarchy ({AUTO}, {NONE}, {DOTTED})")
    with open_text(path) as text:
        lines = dropwhile(lambda line: not line.startswith("["), filter(None, map(str.strip, text)))
        body = "".join(f"\n{line}\n" if line[0] == "[" else f"{line}\n" for line in lines)
    return io.StringIO(f"ontology: labels\n{body}")


def _read_ontology(path: FilePath, labels: Sequence[str]) -> tuple[Lineage, Mapping[str, str]]:
    import networkx
    import obonet

    stanzas = _stanzas(path)
    try:
        ontology = obonet.read_obo(stanzas)
    except (ValueError, KeyError) as error:
        raise DataError(f"{path}: not an OBO file ({' '.join(str(error).split())})") from error
    terms = {id: data for id, data in ontology.nodes(data=True) if "name" in data}
    if not terms:
        raise DataError(f"{path}: not an OBO file (it has no [Term] with an id and a name)")
    upwards = networkx.DiGraph()
    upwards.add_nodes_from(terms)
    upwards.add_edges_from(
        (child, parent)
        for child, parent, kind in ontology.edges(keys=True)
        if kind in ("is_a", "part_of") and parent in terms
    )
    primary = {alias: id for id, data in terms.items() for alias in [id, *data.get("alt_id", ())]}
    # The one root of a namespace, such as molecular_function, says nothing about a protein.
    roots = {id: str(terms[id].get("namespace")) for id in terms if not upwards.out_degree(id)}
    counts = Counter(roots.values())
    trivial = {id for id, namespace in roots.items() if counts[namespace] == 1}

    def term(label: str) -> str | None:
        return primary.get(match[1] if (match := _TERM.search(label)) else label)

    def lineage(label: str) -> set[str]:
        id = term(label)
        return {label} if id is None else {id} | (networkx.descendants(upwards, id) - trivial)

    if strangers := [label for label in labels if term(label) is None]:
        complaint = f"{len(strangers):,} of the labels, such as {strangers[0]!r}, are not its terms"
        if 2 * len(strangers) > len(labels):
            raise DataError(f"{path}: {complaint}")
        logger.warning("%s: %s, and get no parents", path, complaint)
    return lineage, {id: data["name"] for id, data in terms.items()}
