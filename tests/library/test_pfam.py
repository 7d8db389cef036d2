import gzip
import hashlib
import io
import os
import random
import shutil
import stat
import threading
import time
import zipfile
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest
from pyhmmer.easel import TextSequence
from pyhmmer.plan7 import Background, Builder

from profund.errors import DataError
from profund.files.archive import Format
from profund.library import pfam
from profund.library.base import Cutoff
from profund.library.catalogue import PFAM, locate, named_libraries
from profund.library.pfam import CHECKSUMS, CLANS, PROFILES, RETRIES, fetch_pfam
from profund.library.reading import read_library
from profund.search.profiles import AMINO
from profund.workers import Workers

PROTEIN = "".join(random.Random(0).choices("ACDEFGHIKLMNPQRSTVWY", k=160))
# The first three overlap, and the first two of those share a clan.
FAMILIES = {
    "PF00001": ("CL0001", PROTEIN[:60]),
    "PF00002": ("CL0001", PROTEIN[:90]),
    "PF00003": ("", PROTEIN[20:80]),
    "PF00004": ("CL0001", PROTEIN[100:]),
}
EXPECTED_CLANS = tuple(clan for clan, _ in FAMILIES.values())


@pytest.fixture(scope="module")
def hmm_text():
    text = io.BytesIO()
    for accession, (_, residues) in FAMILIES.items():
        sequence = TextSequence(name=f"like_{accession}", sequence=residues).digitize(AMINO)
        hmm = Builder(AMINO).build(sequence, Background(AMINO))[0]
        hmm.accession, hmm.cutoffs.gathering = f"{accession}.7", (25, 25)
        hmm.write(text)
    return text.getvalue()


@pytest.fixture
def release(tmp_path, hmm_text):
    folder = tmp_path / "release"
    folder.mkdir()
    table = "".join(f"{name}\t{clan}\t\tname\tA family\n" for name, (clan, _) in FAMILIES.items())
    publish(folder, {PROFILES: hmm_text, CLANS: table.encode()})
    return folder


def publish(folder, contents):
    for name, content in contents.items():
        (folder / name).write_bytes(gzip.compress(content))
    lines = (f"{hashlib.md5(p.read_bytes()).hexdigest()}  {p.name}\n" for p in folder.glob("*.gz"))
    (folder / CHECKSUMS).write_text("".join(lines))


class Handler(BaseHTTPRequestHandler):
    """Serves a folder, after acting out each file's faults in turn."""

    def do_GET(self):
        name = self.path.removeprefix("/pfam/")
        self.server.requests.append(name)
        fault = (self.server.faults.get(name) or [None]).pop(0)
        path = self.server.folder / name
        if fault == "silent":
            self.rfile.read()
        elif isinstance(fault, int) or not path.exists():
            self.send_error(fault or 404)
        else:
            body = path.read_bytes()
            self.send_response(200)
            if fault != "unsized":
                self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write({"cut": body[:50], "garbled": body[::-1]}.get(fault, body))

    def log_message(self, *args):
        pass


@pytest.fixture
def server(release):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.faults, server.requests = release, {}, []
        server.address = f"http://127.0.0.1:{server.server_port}/pfam"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("PROFUND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pfam, "ADDRESS", str(tmp_path / "nowhere"))
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda seconds: None))


def installed():
    return read_library(locate(PFAM), Workers(1))


def fails(source, message, error=DataError):
    """The error is one line, the earlier install survives, and nothing else is left."""
    target = named_libraries()[PFAM]
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(b"earlier")
    with pytest.raises(error, match=message) as caught:
        fetch_pfam(source)
    assert "\n" not in str(caught.value)
    assert target.read_bytes() == b"earlier"
    assert list(target.parent.iterdir()) == [target]


def test_installs_from_the_default_address(server, monkeypatch, caplog):
    monkeypatch.setattr(pfam, "ADDRESS", server.address + "/")
    printed = io.StringIO()
    monkeypatch.setattr(pooch.get_logger().handlers[0], "stream", printed)
    path = fetch_pfam()
    assert list(path.parent.iterdir()) == [locate(PFAM)]
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    with zipfile.ZipFile(path) as archive:
        assert {member.compress_type for member in archive.infolist()} == {zipfile.ZIP_STORED}
    assert installed().families.accessions == tuple(FAMILIES)
    assert installed().families.clans == EXPECTED_CLANS
    assert not caplog.text
    assert not printed.getvalue()


def test_every_source_gives_the_same_file(server, release):
    sources = (server.address, f"{server.address}/{PROFILES}", release, str(release / PROFILES))
    assert len({fetch_pfam(source).read_bytes() for source in sources}) == 1


def test_overlaps_within_a_clan_resolve_to_the_best(release):
    fetch_pfam(release)
    library = installed()
    hits = library.search([PROTEIN], Workers(1), Cutoff(), exhaustive=True)
    assert len(hits) == len(FAMILIES)
    kept = [library.families.accessions[family] for family in library.resolve(hits)["family"]]
    assert kept == ["PF00002", "PF00003", "PF00004"]


@pytest.mark.parametrize(("faults", "total"), [([], 1), (["unsized"], 0)])
def test_progress_adds_up(server, monkeypatch, faults, total):
    steps = []
    monkeypatch.setattr(pfam, "showing", lambda title: nullcontext(steps.append))
    server.faults[PROFILES] = list(faults)
    fetch_pfam(server.address, progress=True)
    assert sum(steps) == pytest.approx(total)


@pytest.mark.parametrize("name", [CHECKSUMS, CLANS, PROFILES])
@pytest.mark.parametrize("fault", ["cut", 429, 503])
def test_a_passing_fault_is_retried(server, caplog, name, fault):
    server.faults[name] = [fault] * RETRIES
    fetch_pfam(server.address)
    assert installed().families.clans == EXPECTED_CLANS
    assert caplog.text.count(f"{name} again") == RETRIES


@pytest.mark.parametrize(
    ("name", "fault", "reason"),
    [
        (PROFILES, "cut", "the connection was cut"),
        (PROFILES, "garbled", "it does not match its checksum"),
        (CLANS, "garbled", "it does not match its checksum"),
        (PROFILES, 503, "503"),
    ],
)
def test_a_lasting_fault_fails(server, name, fault, reason):
    server.faults[name] = [fault] * 99
    fails(server.address, f"^{server.address}/{name}: cannot download: {reason}")
    assert server.requests.count(name) == RETRIES + 1


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(pfam, "TIMEOUT_SECONDS", 0.05)
    server.faults[CHECKSUMS] = ["silent"] * 99
    fails(server.address, "timed out$")


@pytest.mark.parametrize("name", [CHECKSUMS, CLANS, PROFILES])
def test_a_missing_file_fails_at_once(server, release, name):
    (release / name).unlink()
    fails(server.address, f"{name}: cannot download: the server answered 404 Not Found$")
    assert server.requests.count(name) == 1


def test_a_mirror_must_list_the_profiles(server, release):
    (release / CHECKSUMS).write_text("<html>Please sign in</html>")
    fails(server.address, f"lists no checksum for {PROFILES}")


@pytest.mark.parametrize("marker", [" *", "  ./"])
def test_other_styles_of_md5sum(server, release, caplog, marker):
    (release / CHECKSUMS).write_text((release / CHECKSUMS).read_text().replace("  ", marker))
    fetch_pfam(server.address)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (PROFILES, b"<html>", "expected HMMER profiles"),
        (PROFILES, b">a family\nMKVLAAGIW\n", "found sequences"),
        (CLANS, b"<html>", "line 1: expected a Pfam accession"),
        (CLANS, b"", "lists no family"),
    ],
)
def test_wrong_content_is_named_by_its_address(server, release, name, content, message):
    publish(release, {name: content})
    fails(server.address, f"^{server.address}/{name}.*{message}")


def test_truncated_profiles(release, hmm_text):
    publish(release, {PROFILES: hmm_text[:-2000]})
    fails(release, "cannot read the library")


def test_a_lone_file_installs_with_warnings(tmp_path, hmm_text, caplog):
    (tmp_path / "Pfam-A.hmm").write_bytes(hmm_text)
    fetch_pfam(tmp_path / "Pfam-A.hmm")
    assert set(installed().families.clans) == {""}
    assert "overlapping hits will not be resolved" in caplog.text
    assert "used unchecked" in caplog.text


def test_an_unpacked_folder(release):
    for path in list(release.glob("*.gz")):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    fetch_pfam(release)
    assert installed().families.clans == EXPECTED_CLANS


def test_clans_of_another_release(release, caplog):
    publish(release, {CLANS: b"PF00001\t\\N\t\\N\ta\tb\r\nPF00002\tCL0009\tc\td\te\r\n"})
    fetch_pfam(release)
    assert installed().families.clans == ("", "CL0009", "", "")
    assert "lacks 2 of the 4 families" in caplog.text


@pytest.mark.parametrize("name", [CLANS, PROFILES])
def test_a_local_file_is_checked(release, name):
    (release / name).write_bytes((release / name).read_bytes()[:-1])
    fails(release / PROFILES, f"{name}: does not match its checksum")


def test_unusable_sources(tmp_path):
    fails(tmp_path / "absent", "no such file or folder")
    fails(tmp_path, "holds neither")
    fails(tmp_path.as_uri(), "expected an http or https address")
    fails("http://", "expected an http or https address")


def test_an_unusable_cache(tmp_path, release):
    (tmp_path / "cache").touch()
    with pytest.raises(DataError, match=r"cannot install Pfam: .*cache"):
        fetch_pfam(release)


def test_an_interrupt_while_writing(server, monkeypatch):
    def write(self, stream, content, compress):
        stream.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Format, "write", write)
    fails(server.address, None, KeyboardInterrupt)


def test_only_abandoned_downloads_are_removed(release):
    target = fetch_pfam(release)
    abandoned, running = (shutil.copytree(release, target.parent / f".pfam-{n}") for n in "ab")
    os.utime(abandoned, (time.time() - 2 * 24 * 3600,) * 2)
    fetch_pfam(release)
    assert set(target.parent.iterdir()) == {target, running}
