"""InterProScan's TSV."""

import re

from profund.files.columns import name_key
from profund.files.hits.hit import Found, Lines, is_header, malformed, parse_hit

_FORMAT = "InterProScan TSV"
_ROW = re.compile(r"[^\t]+\t[0-9a-fA-F]{32}\t\d+(\t[^\t]*){8}")

# These predict coils, disorder, signal peptides, helices and spurious genes, not families.
_NOT_FAMILIES = ("coils", "mobidb", "phobius", "signalp", "tmhmm", "deeptmhmm", "tmbed", "antifam")
# These put a score where the others put an E-value.
_SCORED = {"hamap", "prositeprofiles", "interpron"}


def recognises(line: str) -> bool:
    return bool(_ROW.match(line))


def read(lines: Lines, name: str) -> Found:
    """Versions 5 and 6 share their columns, but spell the analyses differently.

    Where 5 has a status, 6 names the match's source, which may be InterPro-N for any analysis.
    """
    for index, (number, line) in enumerate(lines):
        if not _ROW.match(line):
            if line.startswith("#") or (index == 0 and is_header(line)):
                continue
            raise malformed(name, number, _FORMAT, "expected 11 to 15 columns")
        cells = [*line.split("\t"), "", ""]
        protein, _, _, analysis, family, title, start, end, value, source = cells[:10]
        if name_key(analysis).startswith(_NOT_FAMILIES):
            continue
        if cells[11].startswith("IPR"):
            family, title = cells[11:13]
        scored = _SCORED & {name_key(analysis), name_key(source)}
        score, evalue = (value, "") if scored else ("", value)
        try:
            yield protein, parse_hit(family, title, score, evalue, start, end)
        except ValueError as error:
            raise malformed(name, number, _FORMAT, error) from None
