import numpy as np
import pytest
import synthetic

from profund.residues import UNKNOWN, pack
from profund.search import scoring


def masked(*sequences):
    return scoring.mask_low_complexity(pack(sequences)) == UNKNOWN


def test_bit_scores_are_blasts():
    assert scoring.bit_score(100) == pytest.approx(43.1, abs=0.05)
    assert scoring.raw_score(scoring.bit_score(57)) == pytest.approx(57)


def test_expected_hits_approach_karlin_and_altschuls_for_long_sequences():
    plain = scoring.K * 1e10 * np.exp(-scoring.LAMBDA * 80)
    assert scoring.expected_hits(80.0, 10**5, 10**5) == pytest.approx(plain, rel=0.01)
    assert 0 < scoring.expected_hits(80.0, 100, 100) < plain * 1e-6 / 3


def test_runs_are_masked_and_ordinary_residues_are_not(rng):
    left, right = synthetic.random_proteins(rng, 2, 50, 50)
    mask = masked(left + "QQQNQQQQNNQQQQSQQQQQ" + right)
    assert mask[50:70].all()
    assert not mask[:40].any() and not mask[80:].any()
    assert masked(synthetic.random_protein(rng, 20_000)).mean() < 0.01


def test_a_window_never_spans_two_sequences():
    assert not masked("ACDEFGHIKLMNPRSTVQQQQQ", "QQQQQACDEFGHIKLMNPRSTV").any()


def test_adjusted_scores_imply_both_compositions(rng):
    biased = [synthetic.random_protein(rng, 100) + letters * 20 for letters in ("LIV", "KEL")]
    first, second = scoring.compositions(pack(biased))
    shifts = scoring.adjustments(first, second)[:, :20]
    scores = scoring.BLOSUM62[:20, :20] + shifts[0, :, None] + shifts[1]
    implied = np.outer(first, second) * np.exp(scoring.UNGAPPED_LAMBDA * scores)
    np.testing.assert_allclose(implied.sum(axis=1), first, rtol=0.01)
    np.testing.assert_allclose(implied.sum(axis=0), second, rtol=0.01)
