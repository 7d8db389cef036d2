"""One hit, and what the readers of every format share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from profund.errors import DataError

MISSING = ("", "-", "na", "n/a", "nan", "null")
NUMBER = r"-?[\d.]+(?:[eE][-+]?\d+)?"

_PFAM_VERSION = re.compile(r"^(PF\d{5})\.\d+$")


@dataclass(frozen=True, slots=True)
class Hit:
    """A family found in a protein. Positions are on the protein, 1-based and inclusive."""

    family: str
    name: str
    score: float | None = None
    evalue: float | None = None
    start: int | None = None
    end: int | None = None


Found: TypeAlias = Iterator[tuple[str, Hit]]
"""Hits, each with the id of its protein."""
Lines: TypeAlias = Iterable[tuple[int, str]]
"""The lines that are not blank, each with its number."""


def unversioned(family: str) -> str:
    """A Pfam accession without its version, which changes between releases."""
    return _PFAM_VERSION.sub(r"\1", family)


def parse_hit(
    family: str, name: str = "", score: str = "", evalue: str = "", start: str = "", end: str = ""
) -> Hit:
    """A hit from the text of its cells. A `ValueError` says which is wrong."""
    if not family:
        raise ValueError("the family is missing")
    family = unversioned(family)
    return Hit(
        family,
        family if name in ("", "-") else name,
        _number(score),
        _number(evalue),
        _position(start),
        _position(end),
    )


def _number(text: str) -> float | None:
    if text.lower() in MISSING:
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"the comma in {text!r} may mark decimals or thousands; use a point")
    if not re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", text):
        raise ValueError(f"{text!r} is not a number")
    return float(text.replace(",", "."))


def _position(text: str) -> int | None:
    number = _number(text)
    if number is not None and not number.is_integer():
        raise ValueError(f"{text!r} is not a position")
    return None if number is None else int(number)


def is_header(line: str) -> bool:
    """Whether this is a row of titles that somebody added: a real one holds numbers."""
    return not any(re.fullmatch(NUMBER, cell) for cell in line.split("\t"))


def malformed(name: str, number: int, format: str, cause: object) -> DataError:
    return DataError(f"{name}, line {number}: not a whole row of {format}: {cause}")
