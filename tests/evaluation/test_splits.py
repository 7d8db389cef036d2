from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from profund.errors import DataError, UsageError
from profund.evaluation.splits import (
    assign_folds,
    cluster,
    highest_identity,
    nearest_identity,
    reduce,
)

quick = settings(max_examples=40, deadline=None, derandomize=True)


def identity_of(size, links):
    matrix = np.eye(size)
    for (one, other), identity in links.items():
        matrix[one, other] = matrix[other, one] = identity
    return sparse.csr_array(matrix)


@st.composite
def identities(draw):
    size = draw(st.integers(2, 14))
    pairs = st.sampled_from(list(combinations(range(size), 2)))
    values = st.sampled_from([0.1, 0.3, 0.4, 0.6, 0.9, 1.0])
    return identity_of(size, draw(st.dictionaries(pairs, values)))


@quick
@given(identities())
def test_reduce_leaves_no_link_and_drops_nothing_needlessly(identity):
    kept = reduce(identity, 0.3)
    linked = identity.toarray() > 0.3
    assert np.array_equal(linked[np.ix_(kept, kept)], np.eye(len(kept), dtype=bool))
    assert linked[kept].any(axis=0).all()


def test_reduce_drops_the_hub_and_keeps_its_spokes():
    star = identity_of(5, {(0, spoke): 0.5 for spoke in range(1, 5)})
    assert reduce(star, 0.2).tolist() == [1, 2, 3, 4]


def test_reduce_keeps_every_other_protein_of_a_chain():
    order = np.random.default_rng(0).permutation(41)
    chain = identity_of(41, {(order[i], order[i + 1]): 0.5 for i in range(40)})
    assert set(reduce(chain, 0.2)) == set(order[::2])


@quick
@given(identities())
def test_clusters_are_the_transitive_closure_when_none_is_too_large(identity):
    clustering = cluster(identity, 0.3, largest=14)
    reachable = np.linalg.matrix_power(identity.toarray() > 0.3, 14)
    assert np.array_equal(clustering.numbers[:, None] == clustering.numbers, reachable)
    assert clustering.cut_links == 0


@quick
@given(identities(), st.integers(1, 5))
def test_only_near_identical_proteins_outgrow_the_size_limit(identity, largest):
    clustering = cluster(identity, 0.3, largest=largest)
    together = clustering.numbers[:, None] == clustering.numbers
    inseparable = np.linalg.matrix_power(identity.toarray() >= 0.9, 14)
    assert together[inseparable].all()
    assert (together.sum(axis=1) <= np.maximum(largest, inseparable.sum(axis=1))).all()
    assert 2 * clustering.cut_links == np.count_nonzero(identity.toarray()[~together] > 0.3)


def test_a_giant_cluster_breaks_at_its_weakest_link():
    chain = identity_of(5, {(0, 1): 0.8, (1, 2): 0.35, (2, 3): 0.7, (3, 4): 0.5})
    clustering = cluster(chain, 0.3, largest=3)
    assert clustering.numbers.tolist() == [0, 0, 1, 1, 1]
    assert clustering.describe() == (
        "2 clusters, the largest of 3; relatives chained 5 proteins into one cluster, "
        "so 1 link of up to 35% identity had to be cut"
    )
    assert cluster(chain, 0.3, largest=5).describe() == "1 cluster, the largest of 5"


@pytest.mark.parametrize("multilabel", [False, True])
def test_folds_keep_clusters_whole_and_balance_sizes_and_classes(multilabel):
    rng = np.random.default_rng(1)
    clusters = rng.permutation(np.repeat(np.arange(600), rng.geometric(0.4, 600)))
    labels = np.eye(6, dtype=bool)[rng.choice(6, 600, p=[0.5, 0.3, 0.1, 0.06, 0.04, 0])][clusters]
    if multilabel:
        labels[:, :5] |= rng.random((len(labels), 5)) < 0.1
    folds = assign_folds(7 * clusters, labels, 5)
    assert len(set(zip(clusters, folds, strict=True))) == 600
    assert np.ptp(np.bincount(folds)) <= 5
    assert np.ptp([labels[folds == fold].sum(axis=0) for fold in range(5)], axis=0).max() <= 4


def test_no_fold_is_empty_beside_a_giant_cluster():
    folds = assign_folds(np.array([0] * 50 + [1, 2]), None, 3)
    assert sorted(np.bincount(folds)) == [1, 1, 50]


def test_impossible_folds_are_refused():
    with pytest.raises(DataError, match="only 2 clusters"):
        assign_folds(np.array([0, 0, 1]), None, 3)
    with pytest.raises(UsageError, match="at least 2 folds"):
        assign_folds(np.arange(3), None, 1)


@quick
@given(identities())
def test_identity_across_groups_matches_brute_force(identity):
    groups = np.arange(identity.shape[0]) % 3
    across = identity.toarray() * (groups[:, None] != groups)
    assert np.array_equal(nearest_identity(identity, groups), across.max(axis=1))
    assert highest_identity(identity, groups) == across.max()
