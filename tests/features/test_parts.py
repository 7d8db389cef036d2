import pytest
import synthetic

from profund.features.parts import cut, in_parts, part_residues
from profund.workers import Workers


@pytest.mark.parametrize("residues", [1, 900, 10**6])
def test_parts_keep_the_order_and_stay_near_the_size(rng, residues):
    sequences = ["", *synthetic.random_proteins(rng, 50, 10, 200)]
    parts = cut(sequences, residues)
    assert [sequence for part in parts for sequence in part] == sequences
    assert all(part and sum(map(len, part[1:])) <= residues for part in parts)
    assert cut([], residues) == []


def test_the_first_results_come_before_the_rest_is_searched():
    searched, steps = [], []

    def search(part, workers):
        searched.extend(part)
        workers.advance(1)
        return part

    sequences = ["A" * 999] * (3 * part_residues(100, 1) // 1000)
    results = in_parts(search, sequences, 100, Workers(1, steps.append))
    assert next(results) and len(searched) == len(sequences) / 3
    assert len(list(results)) == len(sequences) - 1 and sum(steps) == pytest.approx(1)
