import subprocess
from dataclasses import replace

import numpy as np
import pytest
import synthetic

from profund.search import sequences as engine
from profund.search.scoring import bit_score
from profund.search.sequences import EXHAUSTIVE, Limits, align
from profund.workers import Workers

LIMITS, ONE = Limits(1e-3, 100_000), Workers(1)
SPANS = ["query_start", "query_end", "target_start", "target_end"]


@pytest.fixture(scope="module")
def proteins():
    rng = np.random.default_rng(1)
    return [c.sequence for c in synthetic.chains(rng, synthetic.ancestors(rng, 25), 140, 0.65)]


@pytest.fixture(scope="module")
def found(proteins):
    return align(proteins, proteins, LIMITS, ONE)


def by_pair(found, queries=range(10**6), targets=range(10**6)):
    return {(queries[q], targets[t]): rest for q, t, *rest in found.tolist()}


def test_the_columns_describe_the_alignment():
    left, right = "MKWVCFHEYDPRNTIGQAWLSC", "HWYPCDFEKRMNGTWIVAQYC"
    query, target = "PG" + left + right, "DKLIF" + left.replace("Y", "F") + "GSG" + right + "EK"
    (hit,) = align([query], [target], LIMITS, ONE)
    assert hit[SPANS].item() == (3, 45, 6, 51)
    assert hit[["length", "identical", "mismatches", "gaps"]].item() == (46, 42, 1, 1)


def test_hits_come_by_query_and_then_by_score(found):
    keys = [(query, -score) for query, score in found[["query", "score"]].tolist()]
    assert len(keys) > 1000
    assert keys == sorted(keys)


def test_results_do_not_depend_on_order_threads_or_tasks(proteins, found, rng, monkeypatch):
    monkeypatch.setattr(engine, "_TASK_CELLS", 10**6)
    monkeypatch.setattr(engine, "_TILE", 50)
    monkeypatch.setattr(engine, "_PAIRS_AT_ONCE", 100)
    order, steps = rng.permutation(len(proteins)).tolist(), []
    mixed = [proteins[row] for row in order]
    again = align(mixed, mixed, LIMITS, Workers(3, steps.append))
    assert by_pair(again, order, order) == by_pair(found)
    assert len(steps) > 1 and sum(steps) == pytest.approx(1)


@pytest.mark.parametrize("queries", [range(1), range(30, 100), range(140)])
@pytest.mark.parametrize("targets", [range(3), range(140)])
def test_results_do_not_depend_on_the_batch(proteins, found, queries, targets):
    part = align([proteins[q] for q in queries], [proteins[t] for t in targets], LIMITS, ONE)
    expected = {(q, t): hit for (q, t), hit in by_pair(found).items() if q in queries}
    assert by_pair(part, queries) == {k: hit for k, hit in expected.items() if k[1] in targets}


def test_the_filter_loses_few_pairs_and_changes_none(proteins, found):
    everything = by_pair(align(proteins, proteins, replace(LIMITS, filter_nats=EXHAUSTIVE), ONE))
    assert all(everything[pair] == hit for pair, hit in by_pair(found).items())
    assert len(found) >= 0.96 * len(everything)


@pytest.mark.parametrize("evalue", [1e-20, 1e-60, 1e-307])
def test_a_stricter_evalue_only_drops_weaker_hits(rng, evalue):
    ancestor = synthetic.random_protein(rng, 1000)
    family = [synthetic.mutate(rng, ancestor, 0.5) for _ in range(8)]
    usual, strict = (align(family, family, replace(LIMITS, evalue=e), ONE) for e in (0.01, evalue))
    assert len(usual) == 64
    np.testing.assert_array_equal(strict, usual[usual["evalue"] <= evalue])


def test_repeated_and_empty_sequences_keep_their_rows(proteins):
    a = proteins[0]
    hits = by_pair(align(["", a, "XXXX", a], [a, "", a], LIMITS, ONE))
    assert set(hits) == {(1, 0), (1, 2), (3, 0), (3, 2)}
    for queries, targets in (([], [a]), ([a], []), ([""], [""]), ([], [])):
        assert len(align(queries, targets, LIMITS, ONE)) == 0


def test_limits_on_score_and_on_tracing(proteins, found):
    limited = align(proteins, proteins, replace(LIMITS, score=120, traced_evalue=1e-20), ONE)
    expected = found[found["score"] > 120]
    np.testing.assert_array_equal(limited["score"], expected["score"])
    strong = expected["evalue"] <= 1e-20
    np.testing.assert_array_equal(limited[strong], expected[strong])
    assert set(limited["length"][expected["evalue"] > 1e-18]) == {0}


def test_a_score_past_int16_is_exact(rng):
    protein = synthetic.random_protein(rng, 3000)
    (hit,) = align([protein], [protein], LIMITS, ONE)
    assert hit["score"] > 4 * 3000
    assert hit[[*SPANS, "identical"]].item() == (1, 3000, 1, 3000, 3000)


def with_runs(rng, protein):
    return protein[:40] + synthetic.low_complexity(rng, 50) + protein[40:]


def with_bias(rng, protein):
    return synthetic.shuffled(rng, protein + synthetic.low_complexity(rng, 80, "KKEEDSSNQ"))


def chance_hits(queries, targets, evalue):
    """Hits below `evalue`, over the number that it promises."""
    limits = Limits(evalue, sum(map(len, targets)), filter_nats=EXHAUSTIVE)
    return len(align(queries, targets, limits, ONE)) / (evalue * len(queries))


@pytest.mark.parametrize("disguise", [synthetic.shuffled, with_runs, with_bias])
def test_evalues_are_honest_on_decoys(rng, disguise):
    decoys = [disguise(rng, protein) for protein in synthetic.random_proteins(rng, 300)]
    assert 0.2 < chance_hits(decoys[:200], decoys[200:], 1) < 2
    assert chance_hits(decoys[:200], decoys[200:], 0.05) < 2


@pytest.mark.oracle
def test_evalues_are_honest_on_shuffled_real_proteins(rng, real_proteins):
    decoys = [synthetic.shuffled(rng, protein) for protein in real_proteins[:400]]
    assert 0.3 < chance_hits(decoys[:300], decoys[300:], 0.5) < 2


@pytest.mark.oracle
def test_search_finds_what_blastp_finds(real_proteins, tmp_path):
    queries, targets = real_proteins[:100], real_proteins[100:4100]
    query_file = synthetic.write_fasta(tmp_path / "queries.faa", queries)
    database = synthetic.write_fasta(tmp_path / "targets.faa", targets)
    subprocess.check_output(["makeblastdb", "-dbtype", "prot", "-in", database])
    columns = "6 qseqid sseqid evalue bitscore qstart qend sstart send"
    options = ["-evalue", "1", "-max_hsps", "1", "-outfmt", columns]
    text = subprocess.check_output(["blastp", "-query", query_file, "-db", database, *options])
    blast = {(int(q), int(t)): rest for q, t, *rest in np.loadtxt(text.splitlines())}
    hits = align(queries, targets, Limits(1, sum(map(len, targets))), ONE)
    ours = {(hit["query"], hit["target"]): hit for hit in hits}

    wanted = {pair for pair, (evalue, *_) in blast.items() if evalue < 1e-3}
    shared = sorted(wanted & ours.keys())
    claimed = {pair for pair, hit in ours.items() if hit["evalue"] < 1e-3}
    assert len(wanted) > 200
    assert len(shared) >= 0.96 * len(wanted)
    assert len(claimed & blast.keys()) >= 0.96 * len(claimed)
    errors = [abs(bit_score(ours[pair]["score"]) / blast[pair][1] - 1) for pair in shared]
    offsets = [np.abs(np.subtract(ours[p][SPANS].item(), blast[p][2:])).max() for p in shared]
    assert np.median(errors) < 0.06
    assert np.median(offsets) <= 2
