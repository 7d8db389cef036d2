import gzip

import numpy as np
import pytest
import synthetic
from pyhmmer.easel import MSAFile
from pyhmmer.plan7 import Background, Builder

from profund.errors import DataError
from profund.library import reading
from profund.library.base import Cutoff
from profund.library.reading import LIBRARY_FORMAT, read_library
from profund.search.profiles import AMINO
from profund.workers import Workers

ONE = Workers(1)
FAMILIES = synthetic.ancestors(np.random.default_rng(1), 2, 50, 60)
KINDS = ["segments", "stockholm", "text", "binary", "own"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The same families in each kind of file."""
    folder, rng = tmp_path_factory.mktemp("libraries"), np.random.default_rng(2)
    synthetic.write_segments(folder / "segments", rng, FAMILIES)
    alignments = synthetic.write_stockholm(folder / "stockholm", rng, FAMILIES, gathering=(25, 20))
    library = read_library(alignments, ONE)
    with MSAFile(alignments, digital=True, alphabet=AMINO) as file:
        hmms = [Builder(AMINO).build_msa(msa, Background(AMINO))[0] for msa in file]
    for kind in ("text", "binary"):
        with (folder / kind).open("wb") as file:
            for hmm in hmms:
                hmm.write(file, binary=kind == "binary")
    with (folder / "own").open("wb") as file:
        LIBRARY_FORMAT.write(file, library)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_told_by_its_content_and_finds_its_families(files, kind):
    library = read_library(files / kind, ONE)
    hits = library.search(list(FAMILIES.values()), ONE, Cutoff(), exhaustive=False)
    assert library.families.names == tuple(FAMILIES)
    assert sorted(hits[["protein", "family"]].tolist()) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_gathering_cutoffs_are_kept(files, kind):
    assert read_library(files / kind, ONE).profiles.cutoffs.tolist() == [[25, 20]] * 2


def test_only_pfam_accessions_lose_their_version(files, tmp_path):
    assert read_library(files / "stockholm", ONE).families.accessions == ("SY00000.1", "SY00001.1")
    headers = ["a PF00069.28 Protein  kinase", "b 3.40.50.300", "c PF00069.27"]
    library = read_library(
        synthetic.write_fasta(tmp_path / "a", dict.fromkeys(headers, "MKV")), ONE
    )
    assert library.families.accessions == ("3.40.50.300", "PF00069")
    assert library.families.names == ("3.40.50.300", "Protein kinase")
    assert library.memberships.tolist() == [1, 0, 1]


@pytest.mark.parametrize("kind", KINDS[:3])
def test_the_checksum_ignores_compression_and_line_ends(files, tmp_path, kind):
    text = (files / kind).read_bytes()
    (tmp_path / "same.gz").write_bytes(gzip.compress(text.replace(b"\n", b"\r\n")))
    (tmp_path / "other").write_bytes(text.replace(b"fam1", b"fam2"))
    checksum = read_library(files / kind, ONE).checksum
    assert read_library(tmp_path / "same.gz", ONE).checksum == checksum
    assert read_library(tmp_path / "other", ONE).checksum != checksum


def test_an_alignment_needs_no_name_and_may_look_like_dna(tmp_path):
    (tmp_path / "a").write_text("# STOCKHOLM 1.0\na ACGTACGTGGCA\nb ACGTACGAGGCA\n//\n")
    assert read_library(tmp_path / "a", ONE).families.names == ("alignment1",)


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize("share", [0.01, 0.3, 0.8])
def test_a_file_cut_short_is_refused(files, tmp_path, kind, share):
    whole, path = (files / kind).read_bytes(), tmp_path / "cut"
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(DataError, match=f"^{path}: "):
        read_library(path, ONE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty|expected HMMER profiles"),
        ("id\tlabel\n", "expected HMMER profiles"),
        (">a\nMKVLWE\n", "segment a has no family"),
        ("# STOCKHOLM 1.0\na MKV\nb MK\n//\n", "cannot read the library"),
    ],
)
def test_what_is_no_library_is_refused(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(DataError, match=message):
        read_library(tmp_path / "a", ONE)


def test_uncalibrated_profiles_are_refused(files, tmp_path):
    lines = (files / "text").read_text().splitlines(keepends=True)
    (tmp_path / "a").write_text("".join(line for line in lines if not line.startswith("STATS")))
    with pytest.raises(DataError, match="fam0 is not a calibrated protein profile"):
        read_library(tmp_path / "a", ONE)


def test_the_size_is_limited(files, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 100)
    with pytest.raises(DataError, match="larger than the limit"):
        read_library(files / "text", ONE)
