"""Joining proteins with their labels."""

import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from profund.dataset import Dataset
from profund.errors import DataError
from profund.files.columns import Column, Table
from profund.files.fasta import is_fasta, parse_fasta
from profund.files.ids import IdIndex
from profund.files.label_tables import (
    Assignment,
    has_labels,
    read_assignments,
    split_labels,
    table_assignments,
)
from profund.files.sources import (
    ProteinSource,
    read_protein_table,
    read_proteins,
    source_name,
    table_id_column,
    table_proteins,
)
from profund.files.streams import FilePath, input_name, open_binary
from profund.proteins import Protein

Labels: TypeAlias = str | Iterable[str] | None
"""The classes of one protein."""
LabelSource: TypeAlias = FilePath | Mapping[str, Labels] | Sequence[Labels]
"""A table, labels by id, or labels in the order of the proteins."""

_EXAMPLES = 3

logger = logging.getLogger(__name__)


def read_dataset(
    proteins: ProteinSource,
    labels: LabelSource | None = None,
    *,
    id_column: Column | None = None,
    label_column: Column | None = None,
) -> Dataset:
    """The labelled proteins that can be judged, in input order. What is left out is logged.

    Without `labels`, `proteins` is one table with id, sequence and label columns.
    """
    name = source_name(proteins)
    if labels is None:
        return _from_table(_read_one_table(proteins), id_column, label_column)
    records = read_proteins(proteins)
    by_id = _by_id(records, name)
    if isinstance(labels, str | os.PathLike):
        assignments = read_assignments(labels, IdIndex(by_id), id_column, label_column)
        return _join(by_id, assignments, input_name(labels))
    return _join(by_id, _from_objects(labels, records), "the labels")


def read_maybe_labelled(
    source: ProteinSource, id_column: Column | None = None
) -> Dataset | list[Protein]:
    """A dataset from a table that has a column of labels, and otherwise just the proteins."""
    if not isinstance(source, str | os.PathLike):
        return read_proteins(source)
    with open_binary(source) as stream:
        if is_fasta(stream):
            return list(parse_fasta(stream, source_name(source)))
        table = read_protein_table(stream, source_name(source))
    if has_labels(table):
        return _from_table(table, id_column, None)
    return list(table_proteins(table, id_column))


def _read_one_table(source: ProteinSource) -> Table:
    name = source_name(source)
    unlabelled = DataError(f"{name}: no labels; give them too, or one table that has both")
    if not isinstance(source, str | os.PathLike):
        raise unlabelled
    with open_binary(source) as stream:
        if is_fasta(stream):
            raise unlabelled
        return read_protein_table(stream, name)


def _from_table(table: Table, id_column: Column | None, label_column: Column | None) -> Dataset:
    by_id = _by_id(table_proteins(table, id_column), table.name)
    assignments = table_assignments(table, table_id_column(table, id_column), label_column)
    return _join(by_id, assignments, table.name)


def _from_objects(
    labels: Mapping[str, Labels] | Sequence[Labels], proteins: Sequence[Protein]
) -> list[Assignment]:
    if isinstance(labels, Mapping):
        return [Assignment(str(id), _label_texts(value)) for id, value in labels.items()]
    if len(getattr(labels, "shape", ())) > 1:
        raise DataError("the labels: expected class names for each protein, not a matrix")
    if len(labels) != len(proteins):
        raise DataError(f"the labels: {len(labels):,} given for {len(proteins):,} proteins")
    return [
        Assignment(protein.id, _label_texts(value))
        for protein, value in zip(proteins, labels, strict=True)
    ]


def _label_texts(value: object) -> list[str]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [label for item in value for label in _label_texts(item)]
    missing = value is None or (isinstance(value, float | np.floating) and np.isnan(value))
    return [] if missing else split_labels(str(value))


def _by_id(proteins: Iterable[Protein], name: str) -> dict[str, Protein]:
    by_id: dict[str, Protein] = {}
    for protein in proteins:
        if by_id.setdefault(protein.id, protein).sequence != protein.sequence:
            raise DataError(f"{name}: the id {protein.id!r} is repeated with different sequences")
    return by_id


def _join(proteins: Mapping[str, Protein], assignments: Iterable[Assignment], name: str) -> Dataset:
    matched = _match(proteins, assignments, name)
    labelled = [protein for id, protein in proteins.items() if id in matched]
    if unfit := [f"{protein.id}: {protein.problem}" for protein in labelled if protein.problem]:
        logger.warning("left out %s", _counted(unfit, "protein", "that cannot be judged"))
    kept = tuple(protein for protein in labelled if not protein.problem)

    spellings = [[label for row in matched[protein.id] for label in row.labels] for protein in kept]
    class_of = _merge_spellings(Counter(label for row in spellings for label in row), name)
    classes = tuple(sorted(set(class_of.values())))
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no protein fit to learn from"
        raise DataError(f"{name}: {found}; at least two classes are needed")

    column_of = {label: column for column, label in enumerate(classes)}
    members = np.zeros((len(kept), len(classes)), dtype=bool)
    for row, labels in enumerate(spellings):
        members[row, [column_of[class_of[label]] for label in labels]] = True
    splits = tuple(_split(matched[protein.id], name) for protein in kept)
    return Dataset(kept, classes, members, splits if any(splits) else None)


def _match(
    proteins: Mapping[str, Protein], assignments: Iterable[Assignment], name: str
) -> dict[str, list[Assignment]]:
    """The assignments of each protein that has any."""
    index = IdIndex(proteins)
    matched: dict[str, list[Assignment]] = defaultdict(list)
    strays: dict[str, None] = {}
    for assignment in assignments:
        if not assignment.labels:
            continue
        if (id := index.find(assignment.id)) is None:
            strays[assignment.id] = None
        else:
            matched[id].append(assignment)
    unlabelled = [id for id in proteins if id not in matched]
    leftovers = [
        _counted(ids, noun, fault)
        for ids, noun, fault in (
            (strays, "labelled id", "without a protein"),
            (unlabelled, "protein", "without a label"),
        )
        if ids
    ]
    # Either side may be a subset of the other. Only when both are mostly left over is it a fault.
    if len(matched) < min(len(strays), len(unlabelled)):
        raise DataError(f"{name}: most ids do not match: {' and '.join(leftovers)}")
    for leftover in leftovers:
        logger.warning("%s: left out %s", name, leftover)
    return matched


def _merge_spellings(counts: Counter[str], name: str) -> dict[str, str]:
    """Map labels that differ only in letter case, spacing or a full stop to their usual form."""
    groups: dict[str, list[str]] = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        plain = unicodedata.normalize("NFKC", label).casefold()
        groups[plain.replace(" ", "").removesuffix(".")].append(label)
    for usual, *others in groups.values():
        if others:
            logger.warning("%s: read %s as the class %r", name, ", ".join(map(repr, others)), usual)
    return {label: group[0] for group in groups.values() for label in group}


def _split(assignments: Sequence[Assignment], name: str) -> str:
    split, *others = sorted({assignment.split or "" for assignment in assignments})
    if others:
        raise DataError(f"{name}: {assignments[0].id!r} is in both {split} and {others[0]}")
    return split


def _counted(items: Collection[str], noun: str, fault: str) -> str:
    """Such as "4 proteins without a label ('a', 'b', 'c', ...)"."""
    examples = [repr(item) for item in list(items)[:_EXAMPLES]] + ["..."] * (len(items) > _EXAMPLES)
    return f"{len(items):,} {noun}{'s' * (len(items) > 1)} {fault} ({', '.join(examples)})"
