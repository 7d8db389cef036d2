from statistics import mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from profund.errors import UsageError
from profund.features.composition import (
    COMPOSITION_COLUMNS,
    PAIR_COLUMNS,
    composition,
    pair_composition,
    pseudo_columns,
    pseudo_composition,
)
from profund.features.coupling import COUPLINGS
from profund.proteins import ALPHABET, AMINO_ACIDS


def named(columns, row):
    return {column: value for column, value in zip(columns, row, strict=True) if value}


def coupling_of(matrix, pair):
    return matrix[AMINO_ACIDS.index(pair[0]), AMINO_ACIDS.index(pair[1])]


def test_unknown_residues_are_not_counted_and_do_not_join_their_neighbours():
    assert named(COMPOSITION_COLUMNS, composition(["AAXYC"])[0]) == {"A": 0.5, "C": 0.25, "Y": 0.25}
    assert named(PAIR_COLUMNS, pair_composition(["AAXYC"])[0]) == {"AA": 0.5, "YC": 0.5}


@pytest.mark.parametrize("describe", [composition, pair_composition, pseudo_composition])
def test_nothing_to_count_gives_zeros(describe):
    assert not describe(["", "XXX"]).any()
    assert describe([]).shape == (0, describe(["A"]).shape[1])


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.text(ALPHABET, max_size=30).filter(lambda chain: chain.strip("X")), st.integers(0, 8))
def test_pseudo_composition_follows_the_formula(chain, lag):
    matrix = np.random.default_rng(0).random((20, 20))
    known = chain.replace("X", "")
    tau = []
    for distance in range(1, lag + 1):
        pairs = [pair for pair in zip(chain, chain[distance:], strict=False) if "X" not in pair]
        tau.append(mean(coupling_of(matrix, pair) for pair in pairs) if pairs else 0)
    parts = [known.count(residue) / len(known) for residue in AMINO_ACIDS] + [0.1 * t for t in tau]
    vector = pseudo_composition(["MKV", chain], lag=lag, weight=0.1, coupling=matrix.tolist())[1]
    assert vector == approx(np.array(parts) / (1 + 0.1 * sum(tau)))
    assert len(pseudo_columns(lag)) == len(vector)


@pytest.mark.parametrize("name", COUPLINGS)
def test_named_couplings_are_distances_on_one_scale(name):
    matrix = COUPLINGS[name]
    assert np.array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    # The mean squared difference of standardised values is 2.
    assert matrix.mean() == approx(2)


def test_grantham_matches_his_table():
    # His table is rounded, and scaled to a mean of 100 over pairs of different residues.
    distances = COUPLINGS["grantham"] * 100 / (COUPLINGS["grantham"].sum() / 380)
    table = {"LI": 5, "FY": 22, "RK": 26, "DE": 45, "SR": 110, "GW": 184, "CW": 215}
    assert {pair: coupling_of(distances, pair) for pair in table} == approx(table, abs=1)


@pytest.mark.parametrize(
    "settings",
    [
        {"lag": -1},
        {"weight": -0.1},
        {"weight": float("nan")},
        {"coupling": "blosum"},
        {"coupling": [[1.0]]},
        {"coupling": [[1.0], [1.0, 2.0]]},
        {"coupling": [[-1.0] * 20] * 20},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(UsageError):
        pseudo_composition(["MKV"], **settings)
