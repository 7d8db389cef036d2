"""A protein as the encoder sees it: pooled states, a few traits, and membrane segments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from profund.arrays import Array, Floats, Ints
from profund.encoder.heads import Heads, bundled_heads, segments
from profund.encoder.prepared import Encoder
from profund.encoder.windows import MAX_TOKENS, windows
from profund.features.pooling import TRAITS, VIEWS, pool, traits
from profund.workers import Workers

if TYPE_CHECKING:
    from profund.encoder.network import Network

_MICROSECONDS_PER_WEIGHT = 4.5e-6


@dataclass(frozen=True)
class Embedder:
    """A record holds the bytes of a protein's views, then its traits, then its segments."""

    encoder: Encoder
    device: str = "cpu"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.encoder, self.device)  # without the running network

    @cached_property
    def heads(self) -> Heads | None:
        heads = bundled_heads()
        return heads if heads.encoder == self.encoder.checksum else None

    @property
    def key(self) -> str:
        return f"embedding 1 {self.encoder.checksum} {self.heads and self.heads.checksum}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8)

    @property
    def cost(self) -> float:
        return _MICROSECONDS_PER_WEIGHT * sum(map(len, self.encoder.stages))

    def compute(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        self._network  # noqa: B018 (loaded once, before the threads start)
        return workers.map(lambda sequence: self.record(self.states(sequence)), sequences, len)

    def states(self, sequence: str) -> Floats:
        """(3, residues, width): the states half-way, three quarters of the way, and at the end."""
        parts = []
        for window in windows(sequence or "X"):
            layers = self._network(window.tokens)
            chosen = (max(len(layers) * quarters // 4 - 1, 0) for quarters in (2, 3, 4))
            parts.append(np.stack([layers[layer][window.kept] for layer in chosen]))
        return np.concatenate(parts, axis=1)

    def record(self, states: Floats) -> Array:
        places = self.heads.places(states) if self.heads else None
        found = np.zeros((0, 3), np.int32) if places is None else segments(places)
        shuffled = self.heads.shuffled(states) if self.heads else None
        parts = (
            pool(states, found).astype(np.float16),
            traits(states.shape[1], shuffled, places, found).astype(np.float32),
            found,
        )
        return np.frombuffer(b"".join(part.tobytes() for part in parts), np.uint8)

    def views(self, records: Sequence[Array]) -> Floats:
        """(proteins, VIEWS, width), in half precision."""
        views = self._field(records, 0, self._traits_start).view(np.float16)
        return views.reshape(len(records), len(VIEWS), self.encoder.width)

    def traits(self, records: Sequence[Array]) -> Floats:
        return self._field(records, self._traits_start, self._segments_start).view(np.float32)

    def segments(self, record: Array) -> Ints:
        """As `heads.segments` gives them. Only the default encoder finds any."""
        return record[self._segments_start :].view(np.int32).reshape(-1, 3)

    @property
    def _traits_start(self) -> int:
        return 2 * len(VIEWS) * self.encoder.width

    @property
    def _segments_start(self) -> int:
        return self._traits_start + 4 * len(TRAITS)

    @staticmethod
    def _field(records: Sequence[Array], start: int, stop: int) -> Array:
        rows = [record[start:stop] for record in records]
        return np.array(rows, np.uint8).reshape(len(rows), stop - start)

    @cached_property
    def _network(self) -> "Network":
        from profund.encoder.network import Network

        encoder = self.encoder
        stages = [stage.tobytes() for stage in encoder.stages]
        return Network(stages, width=encoder.width, heads=encoder.heads, positions=MAX_TOKENS)
