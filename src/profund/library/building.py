"""Making profile libraries, from labelled segments or from plain proteins."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from profund.arrays import Ints
from profund.errors import DataError
from profund.library.base import Families, ProfileLibrary, SegmentLibrary
from profund.library.discovery.family import (
    Family,
    build_profile,
    from_sequence,
)
from profund.library.discovery.rounds import MAX_COLUMNS, discover
from profund.proteins import Protein
from profund.residues import pack
from profund.search.profiles import Profiles
from profund.search.segments import SEGMENT, alignment_scores, find_segments
from profund.workers import Workers

_ROUNDS, _MEMBER_EVALUE = 4, 0.1  # loose, since the segments are known to be related


def from_proteins(
    proteins: Sequence[Protein], workers: Workers, *, work: Path, max_columns: int = MAX_COLUMNS
) -> tuple[ProfileLibrary, list[Family]]:
    """A library of the families that recur, each named after the protein that it grew from."""
    sequences = [protein.sequence for protein in proteins]
    profiles, found = discover(sequences, workers, max_columns=max_columns, work=work)
    seeds = [family.seed[["protein", "start", "end"]].item() for family in found]
    families = Families(
        accessions=tuple(f"FAM{number + 1:05}" for number in range(len(found))),
        names=tuple(f"as in {proteins[row].id}/{start + 1}-{end}" for row, start, end in seeds),
        clans=("discovered",) * len(found),  # they overlap, and nothing tells which are kin
    )
    return _library(families, np.arange(len(found)), profiles), found


def from_segments(library: SegmentLibrary, workers: Workers) -> ProfileLibrary:
    """Profiles for each family: one for each group of its segments that can be aligned."""
    members: list[list[str]] = [[] for _ in range(len(library.families))]
    for segment, family in zip(library.segments, library.memberships.tolist(), strict=True):
        members[family].append(segment)
    built = list(workers.map(lambda segments: list(_profiles_of(segments)), members, cost=len))
    if not any(built):
        raise DataError("no segment is long enough to make a profile")
    memberships = np.repeat(np.arange(len(built)), [len(hmms) for hmms in built])
    profiles = Profiles.of(hmm for hmms in built for hmm in hmms).rounded()
    return _library(library.families, memberships, profiles)


def _profiles_of(segments: list[str]) -> Iterator[Any]:
    remaining = sorted(filter(None, segments), key=len)
    while remaining:
        proteins, seed = pack(remaining), len(remaining) // 2
        others = np.delete(np.arange(len(remaining)), seed)
        limits = np.full(len(others), _MEMBER_EVALUE / len(remaining))
        family = from_sequence(proteins, seed, 0, len(remaining[seed]), np.zeros(0, SEGMENT))
        for _ in range(_ROUNDS):
            found = find_segments(family.scores, proteins, others, limits)
            found["start"], found["end"] = 0, np.diff(proteins.starts)[found["protein"]]
            found = found[np.unique(found["protein"], return_index=True)[1]]
            if len(found) <= len(family.members):
                break
            family = replace(family, members=found)
            if hmm := build_profile(family, proteins, final=False):
                family = replace(family, scores=alignment_scores(Profiles.of([hmm]), 0))
        if hmm := build_profile(family, proteins, final=True):
            yield hmm
        taken = {seed, *family.members["protein"].tolist()}
        remaining = [segment for row, segment in enumerate(remaining) if row not in taken]


def _library(families: Families, memberships: Ints, profiles: Profiles) -> ProfileLibrary:
    digest = hashlib.sha256()
    for array in (
        memberships,
        profiles.starts,
        profiles.scores,
        profiles.transitions,
        profiles.statistics,
    ):
        digest.update(array.tobytes())
    return ProfileLibrary(digest.hexdigest(), families, memberships, profiles)
