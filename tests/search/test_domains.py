import gzip
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import synthetic

from profund.library.reading import read_library
from profund.residues import pack
from profund.search.domains import FILTER_P, find_domains, passes_filter
from profund.search.gapless import BLOCK, blocks
from profund.workers import Workers

ONE = Workers(1)
EXAMPLES = Path("/usr/share/doc/hmmer/examples")
FAMILIES = synthetic.ancestors(np.random.default_rng(1), BLOCK + 3, 50, 80)
CHAINS = synthetic.chains(np.random.default_rng(2), FAMILIES, 40)
PROTEINS = [chain.sequence for chain in CHAINS]


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    path = tmp_path_factory.mktemp("profiles") / "families.sto"
    synthetic.write_stockholm(path, np.random.default_rng(3), FAMILIES)
    return read_library(path, Workers(2)).profiles


def search(profiles, sequences, workers=ONE, evalue=0.01, exhaustive=False):
    hits = find_domains(profiles, sequences, workers, evalue=evalue, exhaustive=exhaustive)
    return np.sort(hits, order=["protein", "start", "family"])


@pytest.fixture(scope="module")
def hits(profiles):
    return search(profiles, PROTEINS)


def test_planted_domains_are_found_where_they_lie(hits):
    planted = [(row, domain) for row, chain in enumerate(CHAINS) for domain in chain.domains]
    strong = hits[hits["evalue"] < 1e-4]
    assert [(row, f"fam{f}") for row, f in strong[["protein", "family"]].tolist()] == [
        (row, domain.family) for row, domain in planted
    ]
    offsets = np.abs(np.subtract(strong[["start", "end"]].tolist(), [d[1:] for _, d in planted]))
    assert np.median(offsets) <= 1 and offsets.max() < 25


def test_hits_do_not_depend_on_batch_order_or_threads(profiles, hits):
    backwards = search(profiles, PROTEINS[::-1], Workers(3))
    backwards["protein"] = len(PROTEINS) - 1 - backwards["protein"]
    assert sorted(backwards.tolist()) == sorted(hits.tolist())
    assert search(profiles, PROTEINS[:1]).tolist() == hits[hits["protein"] == 0].tolist()


def test_the_filter_loses_few_remote_hits_and_changes_none(profiles, rng):
    remote = [chain.sequence for chain in synthetic.chains(rng, FAMILIES, 150, identity=0.38)]
    filtered, everything = (
        set(search(profiles, remote, exhaustive=flag).tolist()) for flag in (False, True)
    )
    assert filtered <= everything
    assert len(filtered) >= 0.95 * len(everything) > 100


def test_the_filter_passes_about_the_share_of_strangers_that_it_states(profiles, rng):
    strangers = pack(synthetic.random_proteins(rng, 500, 100, 600))
    passed = passes_filter(profiles, blocks(profiles.lengths)[0], strangers)
    assert FILTER_P / 3 < passed.mean() < FILTER_P * 3


def test_gathering_cutoffs_hold_for_the_protein_and_for_each_domain(profiles, rng):
    weak, strong = synthetic.mutate(rng, FAMILIES["fam0"], 0.6), FAMILIES["fam0"]
    proteins = [weak, weak + synthetic.random_protein(rng, 30) + strong]

    def proteins_hit(whole, each):
        cutoffs = np.tile(np.float32([whole, each]), (len(profiles), 1))
        return search(replace(profiles, cutoffs=cutoffs), proteins, evalue=1e-300)["protein"]

    between = search(profiles, proteins)["score"][1:].mean()
    assert proteins_hit(20, 20).tolist() == [0, 1, 1]
    assert proteins_hit(between, 20).tolist() == [1, 1]
    assert proteins_hit(between, between).tolist() == [1]


@pytest.mark.parametrize("run", [0, 60])
def test_decoys_get_no_more_hits_than_the_evalue_promises(profiles, rng, run):
    decoys = [synthetic.shuffled(rng, protein) for protein in PROTEINS * 15]
    decoys = [d[:30] + synthetic.low_complexity(rng, run) + d[30:] for d in decoys]
    evalues = search(profiles, decoys, evalue=0.01, exhaustive=True)["evalue"]
    assert len(evalues) <= 2 * 0.01 * len(decoys)
    assert (evalues <= 0.01).all()


def test_rounded_profiles_score_almost_the_same(profiles, hits):
    rounded = search(profiles.rounded(), PROTEINS, evalue=1e-4)
    exact = hits[hits["evalue"] < 1e-4]
    np.testing.assert_array_equal(rounded["family"], exact["family"])
    np.testing.assert_allclose(rounded["score"], exact["score"], atol=3)


@pytest.mark.parametrize("sequences", [[], [""], ["", "M", "X" * 50]])
@pytest.mark.parametrize("exhaustive", [False, True])
def test_nothing_to_search(profiles, sequences, exhaustive):
    assert len(search(profiles, sequences, exhaustive=exhaustive)) == 0


def hmmsearch(library, sequences, folder, *options):
    """The bit score and E-value of each (protein, profile's name, start, end)."""
    proteins, table = synthetic.write_fasta(folder / "proteins.faa", sequences), folder / "hits"
    command = ["hmmsearch", "--cpu", "1", "--domtblout", table, *options, library, proteins]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    rows = (line.split() for line in table.read_text().splitlines() if not line.startswith("#"))
    return {(int(r[0]), r[3], int(r[17]), int(r[18])): (float(r[13]), float(r[12])) for r in rows}


def profund_search(path, sequences, **options):
    library = read_library(path, ONE)
    names = [library.families.names[family] for family in library.memberships]
    hits = search(library.profiles, sequences, **options).tolist()
    return {(row, names[family], *rest[:2]): rest[2:] for row, family, *rest in hits}


def assert_within(ours, theirs, share):
    assert ours.keys() <= theirs.keys()
    assert len(ours) >= share * len(theirs) > 50
    for place, (score, evalue) in ours.items():
        assert score == pytest.approx(theirs[place][0], abs=0.06)
        assert evalue == pytest.approx(theirs[place][1], rel=0.06, abs=1e-300)


@pytest.mark.oracle
def test_pfam_profiles_give_hmmsearchs_hits(real_proteins, tmp_path):
    texts = [(EXAMPLES / f"tutorial/{name}.hmm").read_bytes() for name in ("Pkinase", "fn3")]
    texts += [
        gzip.decompress((EXAMPLES / f"testsuite/{name}.hmm.gz").read_bytes())
        for name in ("RRM_1", "SMC_N", "Patched", "LuxC")
    ]
    # Each is converted alone, since one file cannot mix the format's versions.
    library = tmp_path / "pfam.hmm"
    library.write_bytes(
        b"".join(subprocess.check_output(["hmmconvert", "-"], input=t) for t in texts)
    )
    proteins = real_proteins[:6000]
    theirs = hmmsearch(library, proteins, tmp_path, "--cut_ga", "-Z", str(len(texts)))
    assert_within(profund_search(library, proteins, exhaustive=True), theirs, 1)
    assert_within(profund_search(library, proteins), theirs, 0.99)


@pytest.mark.oracle
def test_stockholm_alignments_give_the_hits_of_hmmbuilds_profiles(real_proteins, tmp_path):
    alignments, built = tmp_path / "pfam.sto", tmp_path / "pfam.hmm"
    texts = [(EXAMPLES / f"tutorial/{name}.sto").read_text() for name in ("Pkinase", "fn3")]
    alignments.write_text("".join(texts))
    subprocess.check_output(["hmmbuild", built, alignments])
    proteins = real_proteins[:6000]
    theirs = hmmsearch(built, proteins, tmp_path, "--cut_ga", "-Z", "2")
    assert_within(profund_search(alignments, proteins, exhaustive=True), theirs, 1)


@pytest.mark.oracle
def test_binary_profiles_without_cutoffs_give_hmmsearchs_hits(rng, tmp_path):
    families = dict(list(FAMILIES.items())[:5])
    proteins = [chain.sequence for chain in synthetic.chains(rng, families, 100, identity=0.45)]
    built, alignments = tmp_path / "a.hmm", tmp_path / "a.sto"
    subprocess.check_output(
        ["hmmbuild", built, synthetic.write_stockholm(alignments, rng, families)]
    )
    subprocess.check_output(["hmmpress", built])
    theirs = hmmsearch(built, proteins, tmp_path, "-Z", "5", "-E", "1e-6")
    theirs = {place: hit for place, hit in theirs.items() if hit[1] <= 1e-6}
    ours = profund_search(tmp_path / "a.hmm.h3m", proteins, evalue=1e-6, exhaustive=True)
    assert_within(ours, theirs, 0.99)
