"""Applying models."""

import logging
import os
from collections import Counter
from collections.abc import Generator, Sequence
from typing import TypeAlias

from profund.annotator import Annotator, Caller
from profund.errors import UsageError
from profund.features.batch import BATCH_RESIDUES, Step
from profund.features.domains import DomainSearch
from profund.features.toolbox import Toolbox
from profund.files.hits import HitTable
from profund.files.sources import ProteinSource, ProteinSpool
from profund.files.streams import FilePath
from profund.model import DEFAULT_MODELS, Model, load_model
from profund.outputs.predictions import table_columns
from profund.predictions import Prediction
from profund.runtime import DEFAULT_RUNTIME, Runtime

Models: TypeAlias = FilePath | Model | Sequence[FilePath | Model]
"""Built-in names, files, or models in memory."""

logger = logging.getLogger(__name__)


def predict(
    proteins: ProteinSource,
    models: Models = DEFAULT_MODELS,
    *,
    library: FilePath | None = None,
    hits: FilePath | None = None,
    encoder: FilePath | None = None,
    exhaustive: bool = False,
    evidence: bool = True,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> list[Prediction]:
    """One prediction for every record, in order. See `iter_predictions`."""
    return list(
        iter_predictions(
            proteins,
            models,
            library=library,
            hits=hits,
            encoder=encoder,
            exhaustive=exhaustive,
            evidence=evidence,
            runtime=runtime,
        )
    )


def iter_predictions(
    proteins: ProteinSource,
    models: Models = DEFAULT_MODELS,
    *,
    library: FilePath | None = None,
    hits: FilePath | None = None,
    encoder: FilePath | None = None,
    exhaustive: bool = False,
    evidence: bool = True,
    runtime: Runtime = DEFAULT_RUNTIME,
) -> Generator[Prediction, None, None]:
    """Predictions as they are made, in memory that does not grow with the input.

    The domains shown come from `library`, else from `hits`, else from the first model's library.
    Each model's features come from the library that it was trained with.
    """
    loaded = load_models(models)
    with ProteinSpool(proteins) as spool:
        toolbox = Toolbox(library, hits, encoder, exhaustive, runtime.threads, runtime.device)
        callers = [Caller(m, toolbox.for_recipe(m.recipe, f"the model {m.name}")) for m in loaded]
        ids = (protein.id for batch in spool.batches(BATCH_RESIDUES) for protein in batch)
        if toolbox.hit_table and not any(map(toolbox.hit_table.of, ids)):
            logger.warning("%s: no id in it is one of the proteins, so none has a domain", hits)
        finish = Annotator(callers, _shown_domains(callers, toolbox), evidence)
        step, batches = Step(finish.sources, finish), spool.batches(BATCH_RESIDUES)
        for predictions in runtime.run("predicting", step, batches, spool.residues):
            yield from predictions


def load_models(models: Models) -> list[Model]:
    given = [models] if isinstance(models, str | os.PathLike | Model) else models
    loaded = [model if isinstance(model, Model) else load_model(model) for model in given]
    if not loaded:
        raise UsageError("there is no model to apply")
    columns = Counter(name for name, _ in table_columns([model.name for model in loaded]))
    if clashes := [name for name, count in columns.items() if count > 1]:
        raise UsageError(f"two columns would be called {clashes[0]!r}: rename a model")
    return loaded


def _shown_domains(callers: Sequence[Caller], toolbox: Toolbox) -> DomainSearch | HitTable:
    if toolbox.library is None and toolbox.hit_table:
        return toolbox.hit_table
    own = [search for caller in callers if (search := caller.featuriser.domains)]
    if toolbox.library is None and own:
        return own[0]
    named = toolbox.domain_search()
    return next((search for search in own if search.library is named.library), named)
