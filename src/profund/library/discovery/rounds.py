"""Founding families in waves, the most widespread first, until nothing recurs any more."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np

from profund.arrays import Array, Ints
from profund.errors import DataError
from profund.files.archive import Format
from profund.files.streams import atomic_output
from profund.library.discovery.corpus import Corpus
from profund.library.discovery.family import Family, build_profile
from profund.library.discovery.growth import grow
from profund.library.discovery.relations import Relations, relate
from profund.library.discovery.seeds import Seed, best_seed, is_telling
from profund.search.profiles import Profiles
from profund.workers import Workers

MAX_COLUMNS = 3_500_000
"""Keeps a library under 30 MB, and its search to a small part of a prediction."""

_FIRST_WAVE, _LARGEST_WAVE = 256, 1536
_MIN_NEW_SHARE = 0.1
# The first families are large and worth every effort. The many small ones after them get fewer
# rounds, and see just enough of the proteins that have their families to notice a duplicate.
_WIDESPREAD, _EARLY_ROUNDS, _LATE_ROUNDS, _EXPLORED_STEP = 1500, 4, 2, 5
_FREE, _SPENT = -1, -2

logger = logging.getLogger(__name__)
Saved = TypeVar("Saved")


@dataclass(frozen=True)
class Survey:
    families: tuple[Family, ...]
    owners: Ints
    """For each residue, the first family that found it, or _FREE, or _SPENT on a failed seed."""


_FORMAT = Format("discovery", 1, [Relations, Family, Survey])


def discover(
    sequences: Sequence[str], workers: Workers, *, max_columns: int = MAX_COLUMNS, work: Path
) -> tuple[Profiles, list[Family]]:
    """The families that recur in `sequences`. A run that was stopped resumes from `work`."""
    corpus = load_corpus(sequences, workers.share(0.3), work)
    survey_path = work / f"{_digest(sequences)}-{max_columns}.survey"
    survey = _load(survey_path, lambda: Survey((), np.full(len(corpus.codes), _FREE, np.int32)))
    seeds: dict[int, Seed | None] = {}
    quiet = workers.share(0)
    while (room := max_columns - _columns(survey)) > max_columns / 200 and (
        wave := _next_wave(corpus, survey, seeds, room)
    ):
        before, early = survey, len(survey.families) < _WIDESPREAD
        searched = corpus.unexplored(survey.owners >= 0, every=1 if early else _EXPLORED_STEP)
        grown = grow(wave, corpus, searched, _EARLY_ROUNDS if early else _LATE_ROUNDS, quiet)
        survey = _save(survey_path, _settle(survey, grown, corpus))
        changed = np.flatnonzero(survey.owners != before.owners)
        for protein in np.unique(np.searchsorted(corpus.starts, changed, "right") - 1).tolist():
            seeds.pop(protein, None)
        logger.info("%d families, %d columns", len(survey.families), _columns(survey))
        workers.advance(0.6 * (_columns(survey) - _columns(before)) / max_columns)

    hmms = list(
        workers.share(0.1).map(
            lambda f: build_profile(f, corpus.proteins, final=True), survey.families
        )
    )
    if not any(hmms):
        raise DataError(f"no conserved segment recurs in {corpus.fewest} or more of the proteins")
    families = [family for family, hmm in zip(survey.families, hmms, strict=True) if hmm]
    return Profiles.of(filter(None, hmms)).rounded(), families


def load_corpus(sequences: Sequence[str], workers: Workers, work: Path) -> Corpus:
    path = work / f"{_digest(sequences)}.relations"

    def find_relations() -> Relations:
        with TemporaryDirectory(dir=work) as scratch:
            return _save(path, relate(sequences, workers, Path(scratch)))

    return Corpus(sequences, _load(path, find_relations))


def _digest(sequences: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(sequences).encode()).hexdigest()[:16]


def _columns(survey: Survey) -> int:
    return sum(len(family.scores) for family in survey.families)


def _next_wave(
    corpus: Corpus, survey: Survey, seeds: dict[int, Seed | None], room: int
) -> list[Seed]:
    """The best seeds that do not match each other. `seeds` remembers each protein's best."""
    for protein in corpus.diverse.tolist():
        if protein not in seeds:
            seeds[protein] = best_seed(
                corpus, protein, survey.owners[corpus.span(protein)] == _FREE
            )
    # Early seeds often grow into the same superfamily, so early waves are small.
    size = min(_FIRST_WAVE + len(survey.families) // 2, _LARGEST_WAVE)
    wave: list[Seed] = []
    spoken_for: set[int] = set()
    for seed in sorted(filter(None, seeds.values()), key=lambda s: (-s.priority, s.protein)):
        relatives = {seed.protein, *seed.matches["target"].tolist()}
        if spoken_for.isdisjoint(relatives):
            spoken_for |= relatives
            wave.append(seed)
            room -= seed.end - seed.start
            if len(wave) == size or room <= 0:
                break
    return wave


def _settle(survey: Survey, grown: Sequence[tuple[Family, Array]], corpus: Corpus) -> Survey:
    """Keep each family that finds enough that is new, and merge the others into their rivals."""
    families, owners = list(survey.families), survey.owners.copy()
    for family, found in sorted(grown, key=lambda pair: -len(pair[1])):
        spans = [corpus.span(*place) for place in found[["protein", "start", "end"]].tolist()]
        new = np.array([(owners[span] < 0).mean() > 0.5 for span in spans], bool)
        rivals = np.array([owners[span][len(owners[span]) // 2] for span in spans], int)
        rivals = rivals[~new & (rivals >= 0)]
        telling = sum(is_telling(corpus.telling[span]) for span in spans)
        proteins = np.unique(found["protein"][new])
        owner = _SPENT
        if (
            corpus.weights[proteins].sum() >= corpus.fewest
            and new.mean() >= _MIN_NEW_SHARE
            and telling >= max(len(spans) / 4, min(len(spans), corpus.fewest))
        ):
            owner = len(families)
            families.append(family)
        elif len(rivals):
            owner = int(np.bincount(rivals).argmax())
            members = np.concatenate([families[owner].members, found[new]])
            families[owner] = replace(families[owner], members=members)
        for span in spans:
            owners[span] = np.where(owners[span] < 0, owner, owners[span])
        seed = corpus.span(*family.seed[["protein", "start", "end"]].item())
        if (owners[seed] == survey.owners[seed]).all():  # it must not be tried for ever
            owners[seed] = _SPENT
    return Survey(tuple(families), owners)


def _load(path: Path, otherwise: Callable[[], Saved]) -> Saved:
    with suppress(DataError):
        return _FORMAT.read(path)
    return otherwise()


def _save(path: Path, content: Saved) -> Saved:
    with atomic_output(path) as stream:
        _FORMAT.write(stream, content, compress=False)
    return content
