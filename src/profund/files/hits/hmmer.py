"""The `--domtblout` tables of hmmscan and hmmsearch."""

import re
from collections.abc import Iterable, Sequence

from profund.errors import DataError
from profund.files.hits.hit import NUMBER, Found, Lines, malformed, parse_hit

_FORMAT = "a HMMER domain table"
_ROW = re.compile(rf"(\S+\s+\S+\s+\d+\s+){{2}}({NUMBER}\s+){{15}}")
_TITLES = re.compile(r"#.*- full sequence -.*this domain")
_OTHER_OUTPUT = re.compile(r"#.*best 1 domain|# hmms(can|earch) ::")

# Where the protein's three columns (name, accession, length) start, and where the profile's do.
_SIDES = {"hmmscan": (3, 0), "hmmsearch": (0, 3)}
_COLUMNS = 22


def recognises(line: str) -> bool:
    return any(pattern.match(line) for pattern in (_ROW, _TITLES, _OTHER_OUTPUT))


def read(lines: Lines, name: str) -> tuple[str, Found]:
    """The program that wrote the table, and its hits."""
    rows, programs = [], set()
    for number, line in lines:
        if _OTHER_OUTPUT.match(line):
            raise DataError(f"{name}: not HMMER's table of domains; write that with --domtblout")
        if line.startswith("# Program:"):
            programs.add(line.split()[-1])
        elif not line.startswith("#"):
            cells = line.split(maxsplit=_COLUMNS)[:_COLUMNS]
            if not _ROW.match(line):
                raise malformed(name, number, _FORMAT, "expected 22 columns")
            rows.append((number, cells))
    try:
        program, *others = sorted(programs) or _fitting_programs([cells for _, cells in rows])
    except ValueError as error:
        raise DataError(f"{name}: the lengths and positions fit no HMMER domain table") from error
    if others or program not in _SIDES:
        raise DataError(
            f"{name}: cannot tell proteins from profiles; give the table of either hmmscan or "
            "hmmsearch, with its closing line '# Program: ...'"
        )
    return program, _hits(rows, name, *_SIDES[program])


def _fitting_programs(rows: Sequence[Sequence[str]]) -> list[str]:
    """The programs that could have written rows whose closing comments are gone."""
    fitting = [
        program
        for program, (protein, profile) in _SIDES.items()
        if all(
            int(row[16]) <= int(row[profile + 2]) and int(row[20]) <= int(row[protein + 2])
            for row in rows
        )
    ]
    # FASTA has no accession field, so only profiles have accessions.
    certain = [p for p in fitting if any(row[_SIDES[p][1] + 1] != "-" for row in rows)]
    return certain or fitting


def _hits(rows: Iterable[tuple[int, list[str]]], name: str, protein: int, profile: int) -> Found:
    for number, row in rows:
        title, accession = row[profile : profile + 2]
        family = title if accession == "-" else accession
        try:
            # The domain's own score and independent E-value, and where it aligns.
            yield row[protein], parse_hit(family, title, row[13], row[12], row[17], row[18])
        except ValueError as error:
            raise malformed(name, number, _FORMAT, error) from None
