import numpy as np
import pytest
import synthetic

from profund.errors import DataError, ProfundError
from profund.library.base import Cutoff
from profund.library.building import from_proteins, from_segments
from profund.library.discovery import relations, rounds
from profund.library.discovery.plain_regions import coiled_coils, membrane_helices
from profund.library.reading import LIBRARY_FORMAT, read_library
from profund.proteins import Protein
from profund.residues import encode
from profund.workers import Workers

ONE = Workers(1)
FAMILIES = synthetic.ancestors(np.random.default_rng(1), 5)
CHAINS = synthetic.chains(np.random.default_rng(2), FAMILIES, 90, identity=0.65)
SEQUENCES = [chain.sequence for chain in CHAINS]


def discover(sequences, work, workers=ONE, **options):
    proteins = [Protein(f"p{row}", sequence) for row, sequence in enumerate(sequences)]
    return from_proteins(proteins, workers, work=work, **options)[0]


def search(library, sequences):
    return library.search(sequences, ONE, Cutoff(1e-4), exhaustive=False)


@pytest.fixture(scope="module")
def discovered(tmp_path_factory):
    return discover(SEQUENCES, tmp_path_factory.mktemp("work"))


def assert_one_family_for_each_ancestor(library):
    """Unseen proteins must get each of their domains, whole and alone."""
    names = {}
    for chain in synthetic.chains(np.random.default_rng(3), FAMILIES, 25):
        hits = library.resolve(search(library, [chain.sequence]))
        assert len(hits) == len(chain.domains)
        for hit, domain in zip(hits, chain.domains, strict=True):
            assert names.setdefault(hit["family"], domain.family) == domain.family
            assert hit[["start", "end"]].item() == pytest.approx(domain[1:], abs=25)
    assert sorted(names.values()) == list(FAMILIES)


def test_discovery_splits_proteins_at_their_domain_borders(discovered):
    assert_one_family_for_each_ancestor(discovered)


def test_each_family_recurs(discovered):
    assert np.bincount(search(discovered, SEQUENCES)["family"]).min() >= 3


def test_families_are_named_after_a_segment_that_they_find(discovered):
    for number, name in enumerate(discovered.families.names):
        row, span = name.removeprefix("as in p").split("/")
        start, end = map(int, span.split("-"))
        assert number in search(discovered, [SEQUENCES[int(row)][start - 1 : end]])["family"]


def test_discovery_does_not_depend_on_threads(discovered, tmp_path):
    assert discover(SEQUENCES, tmp_path, Workers(3)).checksum == discovered.checksum


def test_a_built_library_survives_saving(discovered, tmp_path):
    with (tmp_path / "a").open("wb") as file:
        LIBRARY_FORMAT.write(file, discovered)
    saved = read_library(tmp_path / "a", ONE)
    assert (saved.checksum, saved.families) == (discovered.checksum, discovered.families)
    assert search(saved, SEQUENCES[:9]).tolist() == search(discovered, SEQUENCES[:9]).tolist()


def test_the_limit_on_columns_stops_discovery(tmp_path):
    assert len(discover(SEQUENCES, tmp_path, max_columns=30).families) == 1


def test_a_stopped_run_resumes_to_the_same_library(discovered, tmp_path, monkeypatch):
    grow, waves = rounds.grow, []

    def stop_at_the_second_wave(seeds, *rest):
        waves.append([seed[1:4] for seed in seeds])
        if len(waves) == 2:
            raise KeyboardInterrupt
        return grow(seeds, *rest)

    monkeypatch.setattr(rounds, "grow", stop_at_the_second_wave)
    with pytest.raises(KeyboardInterrupt):
        discover(SEQUENCES, tmp_path)
    monkeypatch.setattr(rounds, "relate", lambda *_: pytest.fail("it searched again"))
    assert discover(SEQUENCES, tmp_path).checksum == discovered.checksum
    assert waves[2] == waves[1]


def test_damaged_or_foreign_work_is_not_used(discovered, tmp_path):
    discover(SEQUENCES[:20], tmp_path)
    assert discover(SEQUENCES, tmp_path).checksum == discovered.checksum
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-50])
    assert discover(SEQUENCES, tmp_path).checksum == discovered.checksum


PLAIN_REGIONS = {
    "nothing": lambda rng: "",
    "low complexity": lambda rng: synthetic.low_complexity(rng, 90),
    "coiled coil": lambda rng: synthetic.coiled_coil(rng, 14),
    "membrane helix": lambda rng: synthetic.membrane_helix(rng, 26),
    "membrane hairpin": lambda rng: "KDPN".join(synthetic.membrane_helix(rng) for _ in range(2)),
}


@pytest.mark.parametrize(
    "kind",
    [
        "nothing",
        "low complexity",
        "coiled coil",
        "membrane helix",
        "membrane hairpin",
    ],
)
def test_plain_regions_found_no_family_even_when_they_recur(rng, tmp_path, kind):
    for _ in range(4):
        shared = PLAIN_REGIONS[kind](rng)
        regions = [synthetic.substitute(rng, shared, 0.95) for _ in range(15)]
        regions += [PLAIN_REGIONS[kind](rng) for _ in range(15)]
        sequences = [region.join(synthetic.random_proteins(rng, 2, 40, 80)) for region in regions]
        with pytest.raises(DataError, match="no conserved segment recurs"):
            discover(sequences, tmp_path)


def test_plain_regions_are_recognised_and_rare_by_chance(rng):
    ordinary = encode(synthetic.random_protein(rng, 20_000))
    assert coiled_coils(encode(synthetic.coiled_coil(rng, 10))).mean() > 0.9
    assert membrane_helices(encode(synthetic.membrane_helix(rng))).mean() > 0.9
    assert coiled_coils(ordinary).mean() < 0.02
    assert membrane_helices(ordinary).mean() < 0.02


def test_a_large_input_says_which_programs_it_needs(tmp_path, monkeypatch):
    monkeypatch.setattr(relations, "OWN_ENGINE_RESIDUES", 100)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ProfundError, match="needs MMseqs2 and DIAMOND"):
        discover(SEQUENCES, tmp_path)


@pytest.mark.oracle
def test_discovery_through_mmseqs_and_diamond_finds_the_same_families(tmp_path, monkeypatch):
    monkeypatch.setattr(relations, "OWN_ENGINE_RESIDUES", 100)
    assert_one_family_for_each_ancestor(discover(SEQUENCES, tmp_path))


def test_segments_become_one_profile_for_each_family(rng, tmp_path):
    segments = read_library(synthetic.write_segments(tmp_path / "a", rng, FAMILIES), ONE)
    library = from_segments(segments, Workers(2))
    assert library.families == segments.families
    assert len(library.profiles) == len(FAMILIES)
    assert_one_family_for_each_ancestor(library)


def test_segments_that_do_not_align_get_profiles_of_their_own(rng, tmp_path):
    kinds = list(FAMILIES.values())[:2]
    records = {f"{i} mixed": synthetic.mutate(rng, s, 0.8) for i, s in enumerate(kinds * 3)}
    library = from_segments(read_library(synthetic.write_fasta(tmp_path / "a", records), ONE), ONE)
    assert library.memberships.tolist() == [0, 0]
    assert sorted(search(library, kinds)[["protein", "family"]].tolist()) == [(0, 0), (1, 0)]


def test_segments_too_short_for_a_profile(tmp_path):
    segments = read_library(synthetic.write_fasta(tmp_path / "a", {"a short": "MK"}), ONE)
    with pytest.raises(DataError, match="no segment is long enough"):
        from_segments(segments, ONE)


def test_a_family_that_scores_beyond_16_bits_is_built_and_found(tmp_path, rng):
    giant = synthetic.random_protein(rng, 1800)
    relatives = [synthetic.substitute(rng, giant, 0.97) for _ in range(3)]
    segments = {f"s{number} giant": sequence for number, sequence in enumerate(relatives)}
    path = synthetic.write_fasta(tmp_path / "segments.faa", segments)
    (hit,) = search(from_segments(read_library(path, ONE), ONE), [giant])
    assert hit[["start", "end"]].item() == pytest.approx((1, len(giant)), abs=10)
    assert hit["score"] > 2048
