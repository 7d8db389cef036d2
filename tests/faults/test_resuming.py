"""A run is stopped, or its disk or cache fails. The same command then gives the same bytes."""

import shutil
import signal

import pytest

from profund.cli import main
from profund.features import cache as caching
from profund.features.cache import FeatureCache
from profund.files.streams import atomic_output

slow = pytest.mark.oracle
RESULTS = 3 * 112
"""Three sources for each distinct sequence."""


@pytest.mark.parametrize(
    ("stop", "code"),
    [
        (signal.SIGKILL, -signal.SIGKILL),
        pytest.param(signal.SIGTERM, 130, marks=slow),
        pytest.param(signal.SIGINT, 130, marks=slow),
    ],
)
def test_a_stopped_run_carries_on(profund, predict, unbroken, written, tmp_path, stop, code):
    output = tmp_path / "out.jsonl"
    output.write_text("old")
    first = profund(*predict, stall=250).stalled()
    assert first.signal(stop).ends(code).messages == []
    assert output.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == (2 if stop == signal.SIGKILL else 1)

    second = profund(*predict).ends()
    assert written() == unbroken
    assert len({*first.work, *second.work}) == RESULTS
    redone = len(first.work) + len(second.work) - RESULTS
    assert redone <= (20 if stop == signal.SIGKILL else 0)  # part of one source's batch


@slow
def test_drafts_do_not_pile_up(profund, predict, tmp_path):
    for _ in range(2):
        profund(*predict, "--no-cache", stall=250).stalled().kill()
        (draft,) = tmp_path.iterdir()
        assert draft.name.startswith(".profund-")


def test_a_live_draft_is_left_alone(tmp_path):
    path = tmp_path / "out"
    with atomic_output(path) as slower:
        slower.write(b"slower")
        with atomic_output(path) as faster:
            faster.write(b"faster")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"slower"]


@slow
def test_a_full_disk_for_the_output(profund, predict, unbroken, written, tmp_path):
    profund(*predict).ends()  # so that the cache need not grow
    (tmp_path / "out.jsonl").unlink()
    profund(*predict, disk=len(unbroken) // 2).fails(1, "out.jsonl: cannot write")
    assert not any(tmp_path.iterdir())
    assert profund(*predict).ends().work == []
    assert written() == unbroken


@slow
def test_a_full_disk_for_the_cache(profund, predict, tmp_path):
    arguments = *predict[:-1], "out.tsv"
    first = profund(*arguments, disk=70_000).ends()
    assert len(first.messages) == 1 and "without the feature cache" in first.messages[0]
    table = (tmp_path / "out.tsv").read_bytes()
    second = profund(*arguments).ends()
    assert second.messages == [] and 0 < len(second.work) < RESULTS
    assert (tmp_path / "out.tsv").read_bytes() == table


def test_the_cache_leaves_room_for_the_output(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(caching, "_SPARE_BYTES", 2 * shutil.disk_usage(tmp_path).total)
    cache = FeatureCache()
    cache.put("source", {"MKV": b"value"})
    assert cache.usage()[0] == 0 and "nearly full" in caplog.text


@slow
def test_runs_share_a_cache_and_survive_its_damage(
    profund, predict, unbroken, tmp_path, cache_root
):
    for run in [profund(*predict[:-1], f"{name}.jsonl") for name in "abc"]:
        assert run.ends().messages == []
    assert FeatureCache().usage()[0] == RESULTS
    for file in filter(lambda path: path.is_file(), cache_root.rglob("*")):
        content = file.read_bytes()
        file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\xff"))
    assert profund(*predict).ends().work
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [unbroken] * 4


@slow
def test_a_cache_that_cannot_be_written(profund, predict, unbroken, written, cache_root):
    cache_root.touch()  # permissions would not stop root
    (warning,) = profund(*predict).ends().messages
    assert "without the feature cache" in warning
    assert written() == unbroken


@slow
def test_a_run_that_outgrows_the_cap_says_so(profund, predict, unbroken, written):
    (warning,) = profund(*predict, env={"PROFUND_CACHE_GB": 5e-5}).ends().messages
    assert "raise PROFUND_CACHE_GB" in warning
    assert FeatureCache().path.stat().st_size <= 50_000
    assert written() == unbroken


def test_the_cache_is_private_and_can_be_shown_emptied_or_left_out(data, capsys):
    def entries(*options):
        assert main(["cache", *options]) == 0
        return int(capsys.readouterr().out.split("entries\t")[1].split()[0])

    path = FeatureCache().path
    domains = ["domains", str(data / "known.faa"), "--library", str(data / "library.sto")]
    assert main([*domains, "--no-cache"]) == 0
    assert not path.parent.exists()
    path.parent.mkdir(0o755, parents=True)
    assert main(domains) == 0
    assert path.stat().st_mode & 0o077 == 0
    assert (entries(), entries("--clear"), entries()) == (40, 0, 0)


@pytest.mark.parametrize("name", ["proteins.faa", "toy.model", "library.sto"])
def test_an_output_never_replaces_an_input(data, predict, tmp_path, capsys, name):
    before = (data / name).read_bytes()
    (tmp_path / "link").symlink_to(data / name)
    assert main([*map(str, predict[:-1]), str(tmp_path / "link")]) == 2
    assert "would overwrite an input" in capsys.readouterr().err
    assert (data / name).read_bytes() == before
