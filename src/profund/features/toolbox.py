"""Opening the encoder, libraries and table of hits that a job needs, each once."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from profund.encoder.prepared import DEFAULT_ENCODER, SIZES, load_encoder
from profund.errors import DataError, UsageError
from profund.features.domains import PRESETS, DomainSearch
from profund.features.embedding import Embedder
from profund.features.homologues import HomologueSearch
from profund.features.recipe import Featuriser, Recipe, Representation, Stamp
from profund.features.table import Kind
from profund.files.hits import HitTable, read_hits
from profund.files.streams import FilePath
from profund.library.base import Library, SegmentLibrary
from profund.library.catalogue import BUILTIN, lasting_name, locate, named_libraries
from profund.library.reading import read_library
from profund.proteins import Protein
from profund.workers import Workers, usable_cores

logger = logging.getLogger(__name__)


@lru_cache(maxsize=1)
def _installed_library(path: Path, modified: int) -> Library:
    """Opening costs more than a small job, so the last one stays open for the next.

    Users' own files are read each time, since they may have changed.
    """
    return read_library(path, Workers(1))


@lru_cache(maxsize=1)
def _published_embedder(name: str, device: str) -> Embedder:
    return Embedder(load_encoder(name), device)


@dataclass
class Toolbox:
    """What the user named. Each is None where the default, or a model's own, is meant."""

    library: FilePath | None = None
    hits: FilePath | None = None
    encoder: FilePath | None = None
    exhaustive: bool = False
    threads: int | None = None
    device: str = "cpu"
    _libraries: dict[str, Library] = field(default_factory=dict)
    _embedders: dict[str, Embedder] = field(default_factory=dict)

    @cached_property
    def hit_table(self) -> HitTable | None:
        return None if self.hits is None else read_hits(self.hits)

    def domain_search(
        self, name: FilePath | None = None, preset: str | None = None
    ) -> DomainSearch:
        name = name or self.library or BUILTIN
        if (key := lasting_name(name)) not in self._libraries:
            path = locate(name)
            self._libraries[key] = (
                _installed_library(path, path.stat().st_mtime_ns)
                if key in named_libraries()
                else read_library(path, Workers(self.threads or usable_cores()))
            )
        library = self._libraries[key]
        if preset is None:
            return DomainSearch(library, exhaustive=self.exhaustive)
        if not isinstance(library, SegmentLibrary):
            raise UsageError(
                f"the cut-off {preset} is for segment libraries, and {name} holds profiles"
            )
        return DomainSearch(library, PRESETS[preset].cutoff, self.exhaustive)

    def embedder(self, name: FilePath = DEFAULT_ENCODER) -> Embedder:
        name = str(self.encoder or name)
        if name not in self._embedders:
            self._embedders[name] = (
                _published_embedder(name, self.device)
                if name in SIZES.values()
                else Embedder(load_encoder(name), self.device)
            )
        return self._embedders[name]

    def for_training(
        self, kinds: Sequence[Kind], representation: Representation, proteins: Sequence[Protein]
    ) -> Featuriser:
        """A new recipe, in which `proteins` decide the families of a table of hits."""
        if self.library is not None and self.hits is not None:
            raise UsageError("domains come from either a library or a table of hits, not both")
        encoder = library = None
        families: tuple[str, ...] = ()
        if "domains" in kinds and self.hit_table:
            families = self._families_of(proteins)
        elif "domains" in kinds:
            checksum = self.domain_search().library.checksum
            library = Stamp(lasting_name(self.library or BUILTIN), checksum)
        if "embedding" in kinds:
            encoder = Stamp(self.embedder().encoder.name, self.embedder().encoder.checksum)
        recipe = Recipe(tuple(kinds), representation, encoder, library, families)
        return self.for_recipe(recipe, "the method")

    def for_recipe(self, recipe: Recipe, owner: str) -> Featuriser:
        """Refuses any encoder or library but the recipe's own. Messages call the model `owner`."""
        embedder = domains = None
        if recipe.encoder:
            embedder = self.embedder(recipe.encoder.name)
            if embedder.encoder.checksum != recipe.encoder.checksum:
                raise DataError(
                    f"{owner} was trained with the encoder {recipe.encoder.name}, and "
                    f"{embedder.encoder.name} has other weights"
                )
        if recipe.library:
            domains = self._own_library(recipe.library, recipe.representation.cutoff, owner)
        elif "domains" in recipe.kinds and not self.hit_table:
            raise DataError(f"{owner} was trained on a table of hits: give one with --hits")
        homologues = HomologueSearch(recipe.reference) if recipe.reference else None
        return Featuriser(recipe, embedder, domains, self.hit_table, homologues)

    def _own_library(self, stamp: Stamp, preset: str | None, owner: str) -> DomainSearch:
        for name in filter(None, (self.library, stamp.name)):
            if name == stamp.name and not locate(name).exists():
                continue
            if self.domain_search(name).library.checksum == stamp.checksum:
                return self.domain_search(name, preset)
        raise DataError(
            f"{owner} was trained with the library {stamp.name}, which has moved or changed: "
            "give a copy of it with --library"
        )

    def _families_of(self, proteins: Sequence[Protein]) -> tuple[str, ...]:
        assert self.hit_table
        found = [self.hit_table.of(protein.id) for protein in proteins]
        if not any(found):
            raise DataError(
                f"{self.hits}: no id in it is one of the proteins, such as {proteins[0].id}"
            )
        logger.info(
            "%s has hits for %d of %d proteins", self.hits, sum(map(bool, found)), len(found)
        )
        return tuple(sorted({hit.family for hits in found for hit in hits}))
