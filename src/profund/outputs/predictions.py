"""Predictions as a table, or as JSON lines with their evidence."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from profund.files.streams import FilePath, atomic_output, format_suffix
from profund.files.tables import Cell, write_table
from profund.predictions import Domain, Prediction, RankedClass

SCHEMA_VERSION = 1
JSON_SUFFIXES = (".jsonl", ".ndjson")

RANKING_COLUMNS = {
    "id": str,
    "model": str,
    "rank": int,
    "label": str,
    "probability": float,
    "score": float,
    "distance": float,
    "neighbour": str,
    "note": str,
}


def write_predictions(predictions: Iterable[Prediction], path: FilePath | None = None) -> None:
    """Write TSV, or what the suffix names: `.csv`, `.xlsx`, `.parquet` or `.jsonl`."""
    if format_suffix(path) in JSON_SUFFIXES:
        with atomic_output(path) as stream:
            for prediction in predictions:
                record = {"schema_version": SCHEMA_VERSION, **as_plain(prediction)}
                stream.write(f"{json.dumps(record, ensure_ascii=False)}\n".encode())
        return
    rest = iter(predictions)
    first = list(islice(rest, 1))
    columns = table_columns(first[0].calls if first else ())
    write_table(path, dict(columns), map(table_row, chain(first, rest)))


def table_columns(models: Iterable[str]) -> list[tuple[str, type]]:
    own = (("", str), ("_confidence", float), ("_all", str))
    calls = [(f"{model}{suffix}", kind) for model in models for suffix, kind in own]
    return [("id", str), ("length", int), *calls, ("domains", str), ("note", str)]


def table_row(prediction: Prediction) -> list[Cell]:
    row: list[Cell] = [prediction.id, prediction.length]
    for call in prediction.calls.values():
        confidence = None if call.confidence is None else _rounded(call.confidence)
        row += [call.label, confidence, ";".join(map(_called, call.called))]
    return [*row, ";".join(map(_domain, prediction.domains)), prediction.note]


def ranking_rows(
    predictions: Iterable[Prediction], by_distance: Sequence[str]
) -> Iterator[list[Cell]]:
    """A row for each class, or one for no call. Tied classes share a rank.

    `by_distance` names the `nearest` models.
    """
    for prediction in predictions:
        for model, call in prediction.calls.items():
            if call.reason:
                yield [prediction.id, model, *[None] * 6, call.reason]
            ranks: dict[object, int] = {}
            for place, entry in enumerate(call.ranking, 1):
                rank = ranks.setdefault((entry.probability, entry.score), place)
                numbers: list[Cell] = [entry.probability, entry.score, None]
                if model in by_distance and entry.score is not None:
                    numbers = [None, None, abs(entry.score)]
                yield [prediction.id, model, rank, _label(entry), *numbers, entry.neighbour, ""]


def as_plain(value: Any) -> Any:
    """Dataclasses as dictionaries, with six digits of each number."""
    if isinstance(value, float):
        return float(f"{value:.6g}")
    if isinstance(value, tuple):
        return [as_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: as_plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {name: as_plain(getattr(value, name)) for name in value.__dataclass_fields__}
    return value


def _rounded(probability: float) -> float:
    """To three places, but never to certainty."""
    return min(round(probability, 3), 0.999)


def _label(entry: RankedClass) -> str:
    return entry.label if entry.name == entry.label else f"{entry.name} [{entry.label}]"


def _called(entry: RankedClass) -> str:
    if entry.probability is None:
        return _label(entry)
    return f"{_label(entry)}:{_rounded(entry.probability):.3f}"


def _domain(domain: Domain) -> str:
    name = domain.name.replace(";", ",")
    return f"{name}:{domain.start}-{domain.end}" if domain.start else name
