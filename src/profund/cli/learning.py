"""profund train, evaluate, reduce and split."""

import json
import logging
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from profund.cli import options as o
from profund.errors import DataError, UsageError

if TYPE_CHECKING:
    from profund.dataset import Dataset
    from profund.methods import Method

logger = logging.getLogger(__name__)


def train(
    context: Context,
    proteins: o.Proteins,
    output: Annotated[str, o.text("-o", "--output", metavar="NAME.model", help="The model.")],
    labels: o.Labels = None,
    method: Annotated[str, o.text("--method", metavar="M", help=o.METHOD_NAMES)] = "combined",
    html: o.Html = None,
    library: o.Library = None,
    hits: o.Hits = None,
    encoder: o.Encoder = None,
    id_column: o.IdColumn = None,
    label_column: o.LabelColumn = None,
    rows: o.Rows = None,
    hierarchy: o.Hierarchy = "auto",
    identity: o.Identity = 30,
    folds: Annotated[int, Option(metavar="N", help="Of cross-validation; 0 skips it.")] = 5,
    evidence: o.Evidence = o.ALL_EVIDENCE,
    cutoff: o.Cutoff = None,
    binary: o.Binary = False,
    kernel: o.Kernel = "rbf",
    c: o.Cost = 1000,
    gamma: o.Gamma = None,
    degree: o.Degree = 3,
    no_abstain: o.NoAbstain = False,
    lag: o.Lag = 20,
    weight: o.Weight = 0.05,
    coupling: o.Coupling = "chou",
    exhaustive: o.Exhaustive = False,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
) -> None:
    """Learn your own labels, print a cross-validated figure, and save the model."""
    from profund.files.zips import check_zip_name
    from profund.jobs import learning

    check_zip_name(output)
    if html and not folds:
        raise UsageError("the report needs cross-validation, which --folds 0 skips")
    chosen, settings = _method(method, context.params), _settings(context.params, output, html)
    model = learning.train(_dataset(context.params, None), method=chosen, **settings)
    model.save(output)
    if model.evaluation:
        if html:
            from profund.reports import write_evaluation_report

            write_evaluation_report(model.evaluation, html)
        (logger.info if output == "-" else print)(f"{method}: {model.validation}")
    logger.info("saved %s, with %d classes", output, len(model.classes))


def evaluate(
    context: Context,
    proteins: o.Proteins,
    labels: o.Labels = None,
    method: Annotated[
        list[str] | None, o.text("--method", metavar="M", help=f"Repeatable: {o.METHOD_NAMES}")
    ] = None,
    protocol: Annotated[
        str, Option(metavar="P", help="clusters, jackknife, independent or resubstitution.")
    ] = "clusters",
    json_path: Annotated[
        str | None, o.text("--json", metavar="FILE", help="Also write every figure.")
    ] = None,
    html: o.Html = None,
    library: o.Library = None,
    hits: o.Hits = None,
    encoder: o.Encoder = None,
    id_column: o.IdColumn = None,
    label_column: o.LabelColumn = None,
    rows: o.Rows = None,
    hierarchy: o.Hierarchy = "auto",
    identity: o.Identity = 30,
    folds: o.Folds = 5,
    evidence: o.Evidence = o.ALL_EVIDENCE,
    cutoff: o.Cutoff = None,
    binary: o.Binary = False,
    kernel: o.Kernel = "rbf",
    c: o.Cost = 1000,
    gamma: o.Gamma = None,
    degree: o.Degree = 3,
    no_abstain: o.NoAbstain = False,
    lag: o.Lag = 20,
    weight: o.Weight = 0.05,
    coupling: o.Coupling = "chou",
    exhaustive: o.Exhaustive = False,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
) -> None:
    """Test methods on labelled proteins, beside the baselines."""
    from profund.cli.terminal import show_evaluation
    from profund.files.streams import atomic_output
    from profund.jobs import learning

    methods = [_method(name, context.params) for name in dict.fromkeys(method or ["combined"])]
    settings = _settings(context.params, json_path, html)
    dataset = _dataset(context.params, protocol)
    evaluation = learning.evaluate(dataset, method=methods, protocol=protocol, **settings)
    if json_path:
        with atomic_output(json_path) as stream:
            stream.write(f"{json.dumps(evaluation.as_dict(), indent=1)}\n".encode())
    if html:
        from profund.reports import write_evaluation_report

        write_evaluation_report(evaluation, html)
    if "-" not in (json_path, html):
        show_evaluation(evaluation)


def reduce(
    proteins: o.Proteins,
    identity: o.Identity = 20,
    output: o.Output = None,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
) -> None:
    """Drop relatives until no two proteins are above the identity. The output is FASTA."""
    from profund.files.fasta import write_fasta
    from profund.files.streams import atomic_output
    from profund.jobs import separating

    with atomic_output(output, inputs=[proteins]) as stream:
        kept = separating.reduce(proteins, identity=identity, runtime=o.runtime(threads, no_cache))
        write_fasta(kept.proteins, stream)
    logger.info(
        "kept %d of %d proteins; the highest identity that remains is %.1f%%",
        len(kept.proteins),
        len(kept.proteins) + kept.dropped,
        100 * kept.highest_identity,
    )


def split(
    context: Context,
    proteins: o.Proteins,
    labels: o.Labels = None,
    identity: o.Identity = 30,
    folds: o.Folds = 5,
    output: o.Output = None,
    id_column: o.IdColumn = None,
    label_column: o.LabelColumn = None,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
) -> None:
    """Assign class-balanced folds that keep relatives together."""
    from profund.files.labels import read_maybe_labelled
    from profund.files.streams import check_outputs
    from profund.files.tables import write_table
    from profund.jobs import separating

    check_outputs(output, inputs=[proteins, labels])
    source = (
        _dataset(context.params, "independent")
        if labels or label_column
        else read_maybe_labelled(proteins, id_column)
    )
    runtime = o.runtime(threads, no_cache)
    result = separating.split(source, identity=identity, folds=folds, runtime=runtime)
    ids = (protein.id for protein in result.proteins)
    numbers = (result.folds + 1).tolist(), (result.clustering.numbers + 1).tolist()
    write_table(output, {"id": str, "fold": int, "cluster": int}, zip(ids, *numbers, strict=True))
    logger.info("%s", result.clustering.describe())
    logger.info("the highest identity across folds is %.1f%%", 100 * result.highest_identity)


def _method(name: str, given: dict[str, Any]) -> "Method":
    from profund.methods import Method

    plain = ("kernel", "c", "gamma", "degree", "cutoff", "binary", "lag", "weight", "coupling")
    evidence = tuple(kind.strip() for kind in given["evidence"].split(","))
    settings = {key: given[key] for key in plain}
    return Method(name, abstain=not given["no_abstain"], evidence=evidence, **settings)


def _settings(given: dict[str, Any], *outputs: str | None) -> dict[str, Any]:
    """What `train` and `evaluate` pass on as it is, once the outputs are known to be writable."""
    from profund.files.streams import check_outputs

    files = ("library", "hits", "hierarchy")
    check_outputs(*outputs, inputs=[given[key] for key in ("proteins", "labels", *files)])
    runtime = o.runtime(*(given[key] for key in ("threads", "no_cache", "device", "scheduler")))
    plain = (*files, "encoder", "identity", "folds", "exhaustive")
    return {key: given[key] for key in plain} | {"runtime": runtime}


def _dataset(given: dict[str, Any], protocol: str | None) -> "Dataset":
    from profund.files.labels import read_dataset

    columns = {key: given[key] for key in ("id_column", "label_column")}
    dataset = read_dataset(given["proteins"], given["labels"], **columns)
    if rows := given.get("rows"):
        if dataset.splits is None:
            raise DataError("--rows needs a split column in the labels")
        names = [name.strip().lower() for name in rows.split(",")]
        if strangers := set(names) - {"train", "valid", "test"}:
            raise UsageError(f"--rows takes train, valid or test, not {min(strangers)!r}")
        if not set(names) & set(dataset.splits):
            raise DataError(f"the labels have no {rows} rows")
        return dataset.only(*names)
    if protocol != "independent" and "test" in (dataset.splits or ()):
        logger.warning("using the test rows too; --rows train,valid leaves them out")
    return dataset
