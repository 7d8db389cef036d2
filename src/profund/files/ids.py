"""Matching the ids of one file to those of another."""

import re
from collections.abc import Iterable

_UNIPROT = re.compile(r"(?:sp|tr)\|([^|]+)(?:\|([^|]*))?")


class IdIndex:
    """A set of ids in which `sp|P12345|NAME` and `P12345` (or `NAME`) find each other."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._by_part: dict[str, str | None] = {}
        for id in self._ids:
            for part in _parts(id):
                # A part that several ids share, as isoforms share a name, finds none of them.
                self._by_part[part] = None if part in self._by_part else id

    def find(self, id: str) -> str | None:
        """The id in the set that stands for the same protein, if there is one."""
        exact = (name for name in (id, *_parts(id)) if name in self._ids)
        return next(exact, self._by_part.get(id))


def _parts(id: str) -> list[str]:
    match = _UNIPROT.fullmatch(id)
    return list(dict.fromkeys(filter(None, match.groups()))) if match else []
