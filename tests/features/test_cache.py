import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from profund.errors import UsageError
from profund.features.cache import FeatureCache

VALUES = {"MKV": b"one", "ACD": b"", "": b"\0three"}


@pytest.fixture
def cache():
    cache = FeatureCache()
    cache.put("source", VALUES)
    return cache


def contents(cache):
    return cache.get("source", list(VALUES))


def test_values_are_kept_by_source_and_sequence(cache):
    later = FeatureCache()
    assert later.get("source", [*VALUES, "WWW"]) == VALUES
    assert later.get("other", list(VALUES)) == later.get("sourceM", ["KV"]) == {}
    later.put("source", {"MKV": b"new"})
    assert contents(cache)["MKV"] == b"new"
    assert cache.usage()[0] == 3


def test_it_is_private_and_holds_no_sequence(cache, cache_root):
    cache.put("source", {"MKVLAAGIWCDE": b"value"})
    assert cache.path.is_relative_to(cache_root)
    assert cache.path.parent.stat().st_mode & 0o077 == 0
    assert b"MKVLAAGIWCDE" not in cache.path.read_bytes()


def test_clearing(cache):
    cache.clear()
    cache.clear()
    assert contents(cache) == {}


def test_past_the_cap_the_oldest_entries_go_and_the_file_stays_small(monkeypatch):
    monkeypatch.setenv("PROFUND_CACHE_GB", "0.001")
    cache, names = FeatureCache(), [str(number) for number in range(3000)]
    for start in range(0, len(names), 300):
        cache.put("source", dict.fromkeys(names[start : start + 300], bytes(1000)))
        assert cache.path.stat().st_size <= 1e6
    kept = list(cache.get("source", names))
    assert len(kept) > 400 and kept == names[-len(kept) :]


def test_a_cap_of_zero_keeps_nothing():
    cache = FeatureCache(limit=0)
    cache.put("source", VALUES)
    assert contents(cache) == {}


@pytest.mark.parametrize("text", ["lots", "nan", "inf"])
def test_a_cap_that_is_no_number(monkeypatch, text):
    monkeypatch.setenv("PROFUND_CACHE_GB", text)
    with pytest.raises(UsageError, match="PROFUND_CACHE_GB"):
        FeatureCache()


def test_a_changed_value_is_a_miss(cache):
    cache.path.write_bytes(cache.path.read_bytes().replace(b"three", b"threw"))
    assert contents(cache) == {"MKV": b"one", "ACD": b""}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 2000,
        lambda data: data[:5000],
        lambda data: data[:8192].ljust(len(data), b"\xff"),
        lambda data: data.replace(b"checksum INTEGER", b"checksun INTEGER"),
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
    ],
    ids=["junk", "cut", "pages", "column", "schema"],
)
def test_a_damaged_file_is_replaced_after_one_warning(cache, caplog, damage):
    cache.path.write_bytes(damage(cache.path.read_bytes()))
    assert contents(cache) == {}
    cache.put("source", VALUES)
    assert contents(cache) == VALUES
    assert len(caplog.records) == 1


def test_a_folder_that_cannot_be_made_warns_once(cache_root, caplog):
    cache_root.touch()
    cache = FeatureCache()
    cache.put("source", VALUES)
    assert (contents(cache), cache.usage()) == ({}, (0, 0))
    assert len(caplog.records) == 1 and "without the feature cache" in caplog.text


def test_a_read_only_cache_is_still_read(cache, monkeypatch, caplog):
    connect = sqlite3.connect  # permissions would not stop root
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **_: connect(f"{path.as_uri()}?mode=ro", uri=True)
    )
    cache.put("source", {"MKV": b"new"})
    assert "readonly" in caplog.text
    assert contents(cache) == VALUES


def test_a_lock_is_waited_for_once_and_loses_nothing(cache):
    waiting = FeatureCache(_patience=0.01)
    with closing(sqlite3.connect(cache.path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert contents(waiting) == {}
        assert waiting._patience == 0
        waiting.put("source", {"MKV": b"new"})
    assert contents(waiting) == VALUES
    assert waiting._patience > 1


def test_a_writer_that_dies_midway_leaves_the_old_entries(cache):
    script = """
import os
from profund.features.cache import FeatureCache
FeatureCache._evict = lambda self, database: os._exit(9)
FeatureCache().put("source", dict.fromkeys(["MKV", *map(str, range(50))], bytes(100_000)))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert contents(cache) == VALUES
    assert cache.usage()[0] == 3


def test_many_processes_share_a_new_cache():
    script = """
import sys
from profund.features.cache import FeatureCache
cache = FeatureCache()
print(flush=True)
sys.stdin.read()
for number in range(15):
    values = {name: name.encode() * 500 for name in (f"{sys.argv[1]}-{number}", str(number))}
    cache.put("source", values)
    assert cache.get("source", list(values)) == values
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ExitStack() as stack:
        commands = ([sys.executable, "-c", script, str(number)] for number in range(6))
        processes = [stack.enter_context(subprocess.Popen(c, **pipes)) for c in commands]
        for process in processes:
            process.stdout.readline()
        for process in processes:  # all start at once
            process.stdin.close()
        assert [(p.stderr.read(), p.wait()) for p in processes] == [(b"", 0)] * 6
    assert FeatureCache().usage()[0] == 7 * 15
