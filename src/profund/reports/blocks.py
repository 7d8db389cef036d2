"""A long list, held and shipped as compressed blocks of JSON."""

import json
import zlib
from base64 import b64encode
from typing import Any

_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class Blocks:
    """Each block is base64, which cannot end the element that holds it."""

    def __init__(self, length: int) -> None:
        self.length = length
        """Records in a block."""
        self.plain_bytes = 0
        self.packed_bytes = 0
        self._closed: list[str] = []
        self._open: list[str] = []

    def append(self, record: Any) -> None:
        self._open.append(_to_json(record))
        self.plain_bytes += len(self._open[-1])
        if len(self._open) == self.length:
            self._closed.append(_packed(self._open))
            self.packed_bytes += len(self._closed[-1])
            self._open = []

    def packed(self) -> list[str]:
        return [*self._closed, _packed(self._open)] if self._open else list(self._closed)


def _packed(records: list[str]) -> str:
    return b64encode(zlib.compress(f"[{','.join(records)}]".encode(), 4)).decode()
