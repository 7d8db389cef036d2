"""Growing families: build a profile, search with it, and do so again while that finds more."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from profund.arrays import Array, Ints
from profund.library.discovery.corpus import Corpus, Searched
from profund.library.discovery.family import (
    Family,
    build_profile,
    from_sequence,
)
from profund.library.discovery.seeds import MIN_COLUMNS, Seed
from profund.search.domains import passes_filter
from profund.search.gapless import blocks
from profund.search.profiles import Profiles
from profund.search.segments import SEGMENT, alignment_scores, find_segments
from profund.workers import Workers

MEMBER_EVALUE, FOUND_EVALUE = 0.005, 0.1
"""A segment shapes the profile up to the first, and needs no family of its own up to the second."""

_WORTHWHILE_GROWTH, _WORTHWHILE_MEMBERS = 1.5, 3
_MARGIN = 15  # residues past a member's ends that may still align to the next profile
_BORDER_SHARE, _BORDER_WITNESSES = 0.3, 8


def grow(
    seeds: Sequence[Seed], corpus: Corpus, searched: Searched, rounds: int, workers: Workers
) -> list[tuple[Family, Array]]:
    """Each seed's family, and all the segments that it finds in the searched proteins."""
    families = [_sprout(seed, corpus) for seed in seeds]
    found = [family.seed for family in families]
    growing = list(range(len(families)))
    for _ in range(rounds):
        hmms = list(
            workers.map(lambda i: build_profile(families[i], corpus.proteins, final=False), growing)
        )
        growing = [i for i, hmm in zip(growing, hmms, strict=True) if hmm]
        if not growing:
            break
        still_growing = []
        results = _search(Profiles.of(filter(None, hmms)), searched, workers)
        for i, (scores, segments) in zip(growing, results, strict=True):
            known = np.count_nonzero(corpus.weights[families[i].members["protein"]]) + 1
            families[i], found[i] = _update(families[i], scores, segments, corpus)
            trimmed = len(families[i].scores) < 0.7 * len(scores)
            if (
                trimmed
                or (found[i]["evalue"] <= MEMBER_EVALUE).sum()
                > _WORTHWHILE_GROWTH * known + _WORTHWHILE_MEMBERS
            ):
                still_growing.append(i)
        growing = still_growing
    return list(zip(families, found, strict=True))


def _sprout(seed: Seed, corpus: Corpus) -> Family:
    members = np.zeros(len(seed.matches), SEGMENT)
    for ours, theirs in (("protein", "target"), ("start", "target_start"), ("end", "target_end")):
        members[ours] = seed.matches[theirs]
    return from_sequence(corpus.proteins, seed.protein, seed.start, seed.end, members)


def _search(profiles: Profiles, searched: Searched, workers: Workers) -> list[tuple[Ints, Array]]:
    searches = len(searched.sequences.codes) / np.diff(searched.sequences.starts)

    def search(block: Ints) -> dict[int, tuple[Ints, Array]]:
        results = {}
        for index, passed in zip(
            block, passes_filter(profiles, block, searched.sequences).T, strict=True
        ):
            scores = alignment_scores(profiles, index)
            rows = np.flatnonzero(passed)
            segments = find_segments(
                scores, searched.sequences, rows, FOUND_EVALUE / searches[rows]
            )
            segments["evalue"] *= searches[segments["protein"]]
            segments["protein"] = searched.rows[segments["protein"]]
            results[index] = scores, segments[np.argsort(segments["evalue"], kind="stable")]
        return results

    parts = workers.map(search, blocks(profiles.lengths))
    merged = {index: result for part in parts for index, result in part.items()}
    return [merged[index] for index in range(len(profiles))]


def _update(family: Family, scores: Ints, found: Array, corpus: Corpus) -> tuple[Family, Array]:
    first, stop = _borders(found[found["evalue"] <= MEMBER_EVALUE], len(scores))
    found = _clip(found, first, stop)
    members = found[found["evalue"] <= MEMBER_EVALUE]
    members["start"] = np.maximum(members["start"] - _MARGIN, 0)
    members["end"] = np.minimum(members["end"] + _MARGIN, corpus.lengths[members["protein"]])
    # Close relatives are not searched, but they are all the variety that a small family has.
    close = family.members[corpus.weights[family.members["protein"]] == 0]
    members = np.concatenate([members, close[: max(60 - len(members), 0)]])
    return replace(family, scores=scores[first:stop], members=members), found


def _borders(members: Array, columns: int) -> tuple[int, int]:
    """The domain around the most-matched column: a neighbour that its members lack is cut off."""

    def depth(segments: Array) -> Ints:
        starts, stops = (
            np.bincount(segments[end], minlength=columns + 1)
            for end in ("first_column", "stop_column")
        )
        return np.cumsum(starts - stops)

    peak = depth(members).argmax()
    witnesses = members[(members["first_column"] <= peak) & (peak < members["stop_column"])]
    kept = np.flatnonzero(depth(witnesses) >= _BORDER_SHARE * len(witnesses))
    if len(witnesses) < _BORDER_WITNESSES or len(kept) < MIN_COLUMNS:
        return 0, columns
    return int(kept[0]), int(kept[-1]) + 1


def _clip(segments: Array, first: int, stop: int) -> Array:
    """The parts of the segments that match these columns, roughly."""
    clipped = segments.copy()
    clipped["start"] += np.maximum(first - segments["first_column"], 0)
    clipped["end"] -= np.maximum(segments["stop_column"] - stop, 0)
    return clipped[clipped["end"] - clipped["start"] >= MIN_COLUMNS // 2]
