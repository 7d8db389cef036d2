"""Running a step on an existing Dask cluster.

The client keeps the input, the cache and the output. For each batch it sends tasks that compute
the features it lacks, then one that runs the step on them. The batches are those of a local run,
and so are the results. Data travels ready pickled, which keeps Dask from looking through it.
"""

from __future__ import annotations  # an older Dask's Future takes no parameter

import logging
import math
import pickle
import pkgutil
import threading
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import dask.config
from distributed import (
    Client,
    Future,
    KilledWorker,
    Scheduler,
    SchedulerPlugin,
    WorkerPlugin,
    as_completed,
    get_worker,
)
from threadpoolctl import threadpool_limits

from profund import __version__
from profund.errors import ProfundError
from profund.features.batch import Source, Step, Store, computed
from profund.features.embedding import Embedder
from profund.features.parts import cut, part_residues
from profund.proteins import Protein
from profund.workers import Workers

Result = TypeVar("Result")

_TASK_SECONDS = 2
_TASKS_PER_THREAD = 3  # enough that no thread waits for the client
_CENSUS_SECONDS = 2
_LOADING = threading.Lock()

logger = logging.getLogger(__name__)


def run_on_cluster(
    address: str, step: Step[Result], work: Iterable[Sequence[Protein]], cache: Store | None
) -> Generator[tuple[Sequence[Protein], Result], None, None]:
    """Each batch with the step's result, in order."""
    with _connection(address) as client:
        # A function of the standard library, which any installation can run.
        versions = client.run(pkgutil.resolve_name, "profund:__version__")
        for worker, version in versions.items():
            _check_version(worker, version, __version__)
        if not versions:
            logger.info("waiting for a worker to join %s", address)
        name = f"profund-{client.id}"
        client.register_plugin(_Sweeper(), name="profund")
        client.register_plugin(_Delivery(pickle.dumps(step)), name=name)
        yield from _Pipeline(client, name, step.sources, cache).run(iter(work))


@contextmanager
def _connection(address: str) -> Iterator[Client]:
    """A client, with each failure of the cluster as one line."""
    with ExitStack() as stack:
        chatter = logging.getLogger("distributed.client")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        try:
            client = stack.enter_context(Client(address, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ProfundError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            yield client
        except ImportError as error:
            raise ProfundError(
                f"the cluster at {address} needs profund {__version__}, installed as it is here: "
                f"{error}"
            ) from error
        except KilledWorker as error:
            raise ProfundError(
                f"one task killed several workers of {address}: give them more memory"
            ) from error
        except Exception as error:
            if client.status != "running" or isinstance(error, CancelledError | OSError):
                raise ProfundError(
                    f"lost the Dask scheduler at {address}: run the command again to carry on"
                ) from error
            raise


def _check_version(worker: str, found: str, expected: str) -> None:
    if found != expected:
        raise ProfundError(f"the worker {worker} has profund {found}, and this is {expected}")


class _Pipeline:
    """The client's side of a run."""

    def __init__(
        self, client: Client, name: str, sources: Iterable[Source], cache: Store | None
    ) -> None:
        self._client, self._name, self._cache = client, name, cache
        self._sources = {source.key: source for source in sources}
        self._running = as_completed(loop=client.loop)
        self._parts: dict[Future[bytes], tuple[str, list[str]]] = {}
        """The source and the sequences of each task for features that is under way."""
        self._promised: dict[str, dict[str, Future[bytes]]] = defaultdict(dict)
        """The same tasks by source and sequence, for later batches that repeat one."""
        self._sent = 0
        self._threads, self._counted_at = 0, -math.inf

    def run(self, work: Iterator[Sequence[Protein]]) -> Iterator[tuple[Sequence[Protein], Any]]:
        window: deque[tuple[Sequence[Protein], Future[bytes]]] = deque()
        finished: set[Future[bytes]] = set()
        while True:
            while self._has_room(len(window)) and (batch := next(work, None)) is not None:
                window.append((batch, self._send(batch)))
            if not window:
                return
            for future in self._running.next_batch():
                if future in self._parts:
                    self._keep(future)
                else:
                    finished.add(future)
            while window and window[0][1] in finished:
                batch, future = window.popleft()
                finished.remove(future)
                yield batch, pickle.loads(future.result())

    def _has_room(self, batches_held: int) -> bool:
        if time.monotonic() > self._counted_at + _CENSUS_SECONDS:
            self._threads = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        return max(len(self._parts), batches_held) < _TASKS_PER_THREAD * max(self._threads, 1)

    def _send(self, batch: Sequence[Protein]) -> Future[bytes]:
        distinct = list(dict.fromkeys(protein.sequence for protein in batch))
        known = {}
        needed: set[Future[bytes]] = set()
        # The searches go first, so that the encoder's short tasks fill the gaps around them.
        for key, source in sorted(self._sources.items(), key=lambda s: isinstance(s[1], Embedder)):
            known[key] = self._cache.get(key, distinct) if self._cache else {}
            promised = self._promised[key]
            missing = [sequence for sequence in distinct if sequence not in known[key]]
            for sequences in _tasks(source, [s for s in missing if s not in promised]):
                future = self._submit(key.split()[0], _features, (key, sequences))
                self._parts[future] = key, sequences
                promised.update(dict.fromkeys(sequences, future))
            needed.update(promised[sequence] for sequence in missing)
        future = self._submit("finish", _finish, (batch, known), *needed)
        self._sent += 1
        return future

    def _submit(
        self, kind: str, task: Callable[..., bytes], data: object, *parts: Future[bytes]
    ) -> Future[bytes]:
        arguments = self._name, __version__, pickle.dumps(data), *parts
        key = f"profund-{kind}-{uuid.uuid4().hex}"  # Dask learns the duration of each kind
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
            future = self._client.submit(task, *arguments, key=key, priority=-self._sent)
        self._running.add(future)
        return future

    def _keep(self, future: Future[bytes]) -> None:
        key, sequences = self._parts.pop(future)
        for sequence in sequences:
            del self._promised[key][sequence]
        if self._cache:  # otherwise the features need not come to the client at all
            self._cache.put(*pickle.loads(future.result()))


def _tasks(source: Source, sequences: Sequence[str]) -> list[list[str]]:
    """Short tasks spread evenly and lose little in a crash, but each search has a set-up."""
    if isinstance(source, Embedder):
        return cut(sequences, int(_TASK_SECONDS * 1e6 / source.cost))
    return cut(sequences, part_residues(source.cost, threads=1))


class _Sweeper(SchedulerPlugin):
    """Withdraws a client's step once the client has gone, even if it was killed."""

    idempotent = True

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if (name := f"profund-{client}") in scheduler.worker_plugins:
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


@dataclass
class _Delivery(WorkerPlugin):
    """The scheduler gives it to each worker once, whenever that joins."""

    step: bytes | Step[Any]


def _step(name: str, version: str) -> Step[Any]:
    """Unpickled here rather than on delivery, so that a failure reaches the client."""
    worker = get_worker()
    _check_version(worker.address, __version__, version)
    delivery: Any = worker.plugins[name]
    with _LOADING:
        if isinstance(delivery.step, bytes):
            delivery.step = pickle.loads(delivery.step)
            threadpool_limits(1)  # as in a local run; for good, since runs may overlap
    return delivery.step


def _workers() -> Workers:
    """A task's share of its worker's threads: more than one only when some are idle."""
    state = get_worker().state
    return Workers(max(state.nthreads // max(state.executing_count, 1), 1))


def _features(name: str, version: str, data: bytes) -> bytes:
    sources = {source.key: source for source in _step(name, version).sources}
    key, sequences = pickle.loads(data)
    if key not in sources:
        raise ProfundError(f"the worker {get_worker().address} has another build of profund")
    return pickle.dumps((key, dict(computed(sources[key], sequences, _workers()))))


def _finish(name: str, version: str, data: bytes, *parts: bytes) -> bytes:
    step = _step(name, version)
    proteins, known = pickle.loads(data)
    store = _Known(known)
    for part in parts:
        store.put(*pickle.loads(part))
    return pickle.dumps(step(proteins, _workers(), store))


@dataclass
class _Known:
    """One batch's features, in the place of a cache."""

    values: dict[str, dict[str, bytes]]

    def get(self, source: str, sequences: Sequence[str]) -> dict[str, bytes]:
        return self.values.get(source, {})

    def put(self, source: str, values: Mapping[str, bytes]) -> None:
        self.values.setdefault(source, {}).update(values)
