"""A protein as the encoder sees it: pooled states, a few traits, and membrane segments."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from profund.arrays import Array, Floats, Ints
from profund.encoder.heads import Heads, bundled_heads, segments
from profund.encoder.prepared import Encoder
from profund.encoder.windows import MAX_TOKENS, windows
from profund.features.pooling import TRAITS, VIEWS, pool, traits
from profund.workers import Workers

_BackEnd: TypeAlias = Callable[[Sequence[Ints]], Iterator[Floats]]
"""From rows of tokens to each one's (3, tokens, width) states."""

_MICROSECONDS_PER_WEIGHT = 4.5e-6
_DEVICE_SPEEDUP = 20  # a guess, which only weighs progress and sizes a cluster's tasks
_POOLED_AT_ONCE = 64
_LOADING = threading.Lock()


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
    def offloaded(self) -> bool:
        return self.device != "cpu"

    @property
    def key(self) -> str:
        key = f"embedding 2 {self.encoder.checksum} {self.heads and self.heads.checksum}"
        return f"{key} torch" if self.offloaded else key

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint8)

    @property
    def cost(self) -> float:
        cost = _MICROSECONDS_PER_WEIGHT * sum(map(len, self.encoder.stages))
        return cost / _DEVICE_SPEEDUP if self.offloaded else cost

    def compute(self, sequences: Sequence[str], workers: Workers) -> Iterable[Array]:
        if self.offloaded:
            return self._compute_in_batches(sequences, workers)
        return workers.map(lambda sequence: self.record(self.states(sequence)), sequences, len)

    def states(self, sequence: str) -> Floats:
        """(3, residues, width): the states half-way, three quarters of the way, and at the end."""
        return next(self._each_states([sequence]))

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

    def _compute_in_batches(self, sequences: Sequence[str], workers: Workers) -> list[Array]:
        ordered = sorted(sequences, key=len, reverse=True)
        states, records = self._each_states(ordered), list[Array]()
        while group := list(islice(states, _POOLED_AT_ONCE)):
            records += workers.share(len(group) / len(ordered)).map(self.record, group)
        by_sequence = dict(zip(ordered, records, strict=True))
        return [by_sequence[sequence] for sequence in sequences]

    def _each_states(self, sequences: Sequence[str]) -> Iterator[Floats]:
        with _LOADING:
            back_end = self._back_end
        proteins = [list(windows(sequence or "X")) for sequence in sequences]
        found = back_end([window.tokens for protein in proteins for window in protein])
        for protein in proteins:
            yield np.concatenate([next(found)[:, window.kept] for window in protein], axis=1)

    @cached_property
    def _back_end(self) -> _BackEnd:
        encoder = self.encoder
        depth = len(encoder.stages) - 1
        chosen = [max(depth * quarters // 4 - 1, 0) for quarters in (2, 3, 4)]
        if self.offloaded:
            from profund.encoder.torch_network import TorchNetwork

            return TorchNetwork(encoder, self.device, chosen)
        from profund.encoder.network import Network

        stages = [stage.tobytes() for stage in encoder.stages]
        network = Network(stages, width=encoder.width, heads=encoder.heads, positions=MAX_TOKENS)
        return lambda rows: (np.stack([layers[i] for i in chosen]) for layers in map(network, rows))
