from dataclasses import dataclass, field

import numpy as np
import pytest
import synthetic
from scipy import sparse

from profund.features import batch, table
from profund.features.batch import Batch
from profund.features.cache import FeatureCache
from profund.features.domains import PRESETS, DomainSearch
from profund.library.reading import read_library
from profund.proteins import Protein
from profund.workers import Workers


@dataclass
class Letters:
    """A source that notes what it computes, and is interrupted at the sequence `fatal`."""

    key: str = "letters"
    cost: float = 1
    fatal: str | None = None
    computed: list[str] = field(default_factory=list)
    dtype = np.dtype(np.uint8)

    def compute(self, sequences, workers):
        for sequence in workers.map(str, sequences):
            if sequence == self.fatal:
                raise KeyboardInterrupt
            self.computed.append(sequence)
            yield np.frombuffer(sequence.encode(), np.uint8)


def run(sequences, *sources, cache=None):
    """Also checks that progress adds up."""
    steps = []
    proteins = [Protein(str(row), sequence) for row, sequence in enumerate(sequences)]
    result = Batch(proteins, sources, Workers(1, steps.append), cache)
    assert sum(steps) == pytest.approx(1)
    return result


def test_repeated_sequences_and_sources_are_computed_once(cache_root):
    first, twin, other = Letters(), Letters(), Letters("other", cost=5)
    sequences = ["MKV", "", "AC", "MKV"]
    result = run(sequences, first, twin, other)
    assert first.computed + twin.computed == other.computed == ["MKV", "", "AC"]
    assert [value.tobytes().decode() for value in result[first]] == sequences
    assert not cache_root.exists()


def test_a_later_run_computes_only_what_is_new():
    run(["MKV", "AC"], Letters(), cache=FeatureCache())
    source, other = Letters(), Letters("other")
    result = run(["AC", "W", "MKV"], source, other, cache=FeatureCache())
    assert (source.computed, other.computed) == (["W"], ["AC", "W", "MKV"])
    assert [value.tobytes() for value in result[source]] == [b"AC", b"W", b"MKV"]


def test_an_interrupted_run_keeps_what_it_saved(monkeypatch):
    monkeypatch.setattr(batch, "_SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        run("ACDE", Letters(fatal="D"), cache=FeatureCache())
    run("ACDE", source := Letters(), cache=FeatureCache())
    assert source.computed == ["D", "E"]


def test_nothing_to_compute():
    assert run([], source := Letters())[source] == []
    assert run(["MKV"]).sequences == ["MKV"]


@pytest.mark.parametrize("write", [synthetic.write_stockholm, synthetic.write_segments])
def test_cached_domains_equal_fresh_ones_in_any_batch(rng, tmp_path, write):
    families = synthetic.ancestors(rng, 4)
    chains = synthetic.chains(rng, families, 10, identity=0.8)
    sequences = ["", *(chain.sequence for chain in chains), "MKV"]
    source = DomainSearch(read_library(write(tmp_path / "library", rng, families), Workers(1)))
    run(sequences[::-2], source, cache=FeatureCache())
    mixed, fresh = (run(sequences, source, cache=c)[source] for c in (FeatureCache(), None))
    assert [hits.tolist() for hits in mixed] == [hits.tolist() for hits in fresh]

    planted = [{domain.family for domain in chain.domains} for chain in chains]
    expected = [[name in names for name in families] for names in [(), *planted, ()]]
    np.testing.assert_array_equal(source.vectors(fresh).toarray() > 30, expected)


def test_the_papers_presets_give_raw_scores_under_keys_of_their_own(rng, tmp_path):
    families = synthetic.ancestors(rng, 3)
    library = read_library(synthetic.write_segments(tmp_path / "a", rng, families), Workers(1))
    sources = [DomainSearch(library, preset.cutoff) for preset in PRESETS.values()]
    others = [DomainSearch(library), DomainSearch(library, exhaustive=True)]
    assert len({source.key for source in sources + others}) == len(PRESETS) + 2
    result = run([families["fam1"]], *sources)
    for source in sources:
        vector = source.vectors(result[source])
        assert vector.argmax() == 1 and vector.max() > 3 * len(families["fam1"])
        assert vector.data.min() > source.cutoff.score


def test_sparse_rows_keep_each_columns_greatest_value():
    columns = [np.array([2, 0, 2]), np.array([], int), np.array([1])]
    values = [np.array([1.0, 5, 3]), np.array([]), np.array([-2.0])]
    found = table.sparse_rows(columns, values, 3).toarray()
    assert found.tolist() == [[5, 0, 3], [0, 0, 0], [0, -2, 0]]
    assert table.sparse_rows([], [], 3).shape == (0, 3)


def test_selecting_hides_homologues_outside_the_training_rows():
    square = np.arange(9.0).reshape(3, 3)
    features = table.stack(
        [
            {"homologues": sparse.csr_array(part), "embedding": part[:, None]}
            for part in (square[:1], square[1:])
        ]
    )
    chosen = table.select(features, np.array([1]), training=np.array([2, 0]))
    assert chosen["homologues"].toarray().tolist() == [[5, 3]]
    assert chosen["embedding"].tolist() == [[[3, 4, 5]]]
