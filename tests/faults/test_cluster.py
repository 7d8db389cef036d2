"""A real scheduler and real workers, on loopback."""

import json
import signal
import socket
import sys
from collections import Counter
from itertools import count

import pytest
from faults.rig import until

from profund.errors import ProfundError, UsageError
from profund.features.batch import Step
from profund.features.cache import FeatureCache
from profund.jobs.learning import train
from profund.jobs.searching import find_domains
from profund.proteins import Protein
from profund.runtime import Runtime

oracle = pytest.mark.oracle
_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, python, folder, hidden):
        self._python, self._folder, self._hidden = python, folder, hidden
        file = folder / "scheduler.json"
        arguments = *_LOOPBACK, "--port", 0, "--scheduler-file", file
        self.scheduler = python("distributed.cli.dask_scheduler", *arguments)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, threads=1, **settings):
        """It sees neither the client's files nor its cache."""
        return self._python(
            *("distributed.cli.dask_worker", self.address, *_LOOPBACK, "--no-nanny"),
            *("--nthreads", threads, "--local-directory", self._folder),
            env={"PROFUND_CACHE": self._folder / "cache"},
            hidden=self._hidden,
            **settings,
        )

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def wait_for(self, workers):
        with self.client() as client:
            until(lambda: len(client.nthreads()) == workers)

    def is_clean(self):
        """Whether the scheduler and the workers have let go of all tasks and steps."""
        with self.client() as client:
            held = client.run(lambda dask_worker: list(dask_worker.plugins))
            held["scheduler"] = client.run_on_scheduler(
                lambda dask_scheduler: [*dask_scheduler.worker_plugins, *dask_scheduler.tasks]
            )
        return "profund" not in str(held)


@pytest.fixture
def cluster(python, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    yield Cluster(python, folder, data)
    assert not (folder / "cache").exists()


def steps_received(worker):
    return len(worker.noted("steps"))


@oracle
def test_every_job_gives_what_it_gives_locally(
    cluster, profund, predict, unbroken, written, data, tmp_path
):
    workers = [cluster.worker(), cluster.worker(threads=2)]
    cluster.wait_for(2)
    client = profund(*predict, "--scheduler", cluster.address).ends()
    assert (client.messages, client.work, written()) == ([], [], unbroken)
    assert all(worker.work and steps_received(worker) == 1 for worker in workers)
    assert set(Counter(workers[0].work + workers[1].work).values()) == {1}

    runtimes = Runtime(cache=False), Runtime(cache=False, scheduler=cluster.address)
    proteins, tools = data / "known.faa", {"library": data / "library.sto"}
    local, remote = (list(find_domains(proteins, runtime=r, **tools)) for r in runtimes)
    assert local == remote
    tools["encoder"] = data / "encoder"
    for name, runtime in zip("ab", runtimes, strict=True):
        model = train(proteins, data / "labels.tsv", folds=0, runtime=runtime, **tools)
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()

    taken = count()
    endless = ([Protein(str(number), "MKV")] for number in taken)
    results = runtimes[1].run("bounded", Step([], bool), endless, 1)
    assert all(next(results) for _ in range(30))
    results.close()
    assert next(taken) <= 30 + 3 * 3
    until(cluster.is_clean)


@oracle
def test_workers_join_late_die_and_are_replaced(cluster, profund, predict, unbroken, written):
    client = profund(*predict, "--scheduler", cluster.address)
    assert "waiting for a worker" in until(lambda: client.messages)[0]
    doomed = [cluster.worker(stall=results).stalled() for results in (60, 5)]
    for worker in doomed:  # with them go all the results that the cluster holds
        worker.kill()
    heir = cluster.worker()
    assert len(client.ends().messages) == 1
    assert written() == unbroken
    assert [steps_received(worker) for worker in (*doomed, heir)] == [1, 1, 1]


@oracle
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_client_carries_on(cluster, profund, predict, unbroken, written, stop):
    worker = cluster.worker(stall=200)
    arguments = *predict, "--scheduler", cluster.address
    client = profund(*arguments)
    worker.stalled()
    until(lambda: FeatureCache().usage()[0] > 150)
    client.signal(stop).ends(130 if stop == signal.SIGINT else -stop)
    assert all("waiting" in line for line in client.messages)
    worker.carry_on()
    until(cluster.is_clean)

    profund(*arguments).ends()
    assert written() == unbroken
    assert len(worker.work) - len(set(worker.work)) < 100


@oracle
def test_faults_of_the_cluster_are_one_line(cluster, profund, data, tmp_path):
    arguments = "domains", data / "known.faa", "--library", data / "library.sto", "-o", "out"
    arguments += "--scheduler", cluster.address
    client = profund(*arguments)
    until(lambda: client.messages)
    stranger = cluster.worker(version="0.0.1")
    assert "has profund 0.0.1" in client.ends(1).messages[1] and len(client.messages) == 2
    profund(*arguments).fails(1, "has profund 0.0.1")
    assert stranger.work == []
    stranger.kill()

    worker = cluster.worker(stall=0)
    cluster.wait_for(1)
    client = profund(*arguments, env={"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"})
    worker.stalled()
    cluster.scheduler.kill()
    client.fails(1, "lost the Dask scheduler")
    assert not any(tmp_path.iterdir())


@oracle
def test_an_unreachable_scheduler(profund, data):
    arguments = "domains", data / "known.faa", "--library", data / "library.sto", "--scheduler"
    impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"}
    with socket.socket() as reserved:  # bound, but not listening
        reserved.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*reserved.getsockname())
        profund(*arguments, address, env=impatient).fails(1, f"reach a Dask scheduler at {address}")
    with pytest.raises(ProfundError, match="cannot reach"):
        list(Runtime(scheduler="pigeon://127.0.0.1").run("", Step([], bool), [], 0))


@pytest.mark.parametrize(
    ("module", "option", "extra"),
    [
        ("distributed", {"scheduler": "127.0.0.1:0"}, "cluster"),
        ("torch", {"device": "cuda"}, "gpu"),
    ],
)
def test_a_missing_extra(monkeypatch, module, option, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UsageError, match=rf"pip install '\.\[{extra}\]'"):
        Runtime(**option)


@pytest.mark.parametrize("option", [{"scheduler": ""}, {"device": "gpu"}, {"device": "cuda:x"}])
def test_names_that_mean_nothing(option):
    with pytest.raises(UsageError):
        Runtime(**option)
