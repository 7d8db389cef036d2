"""Arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from profund.runtime import Runtime


def text(*names: str, metavar: str, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


Proteins = Annotated[
    str, Argument(metavar="PROTEINS", help="FASTA or a table, compressed or not; - reads a pipe.")
]
Labels = Annotated[
    str | None,
    Argument(metavar="LABELS", help="A table of ids and labels, unless PROTEINS has both."),
]
Output = Annotated[
    str | None,
    text("-o", "--output", metavar="FILE", help="A file in place of standard output."),
]
Html = Annotated[str | None, text("--html", metavar="FILE", help="Also write a report.")]

Library = Annotated[
    str | None,
    text(
        "--library",
        metavar="LIB",
        help="builtin (default), pfam, or a file of profiles, alignments or segments.",
    ),
]
Hits = Annotated[
    str | None,
    text("--hits", metavar="FILE", help="Domains from InterProScan, HMMER, BLAST or a table."),
]
Encoder = Annotated[
    str | None,
    text("--encoder", metavar="NAME", help="ESM-2 8M, 35M (default), 150M or 650M, or a folder."),
]
Exhaustive = Annotated[bool, Option("--exhaustive", help="Skip the search's fast filter.")]

Threads = Annotated[int | None, text("--threads", metavar="N", help="Default: all usable cores.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor keep cached features.")]
Device = Annotated[str, Option(metavar="NAME", help="Where the encoder runs: cpu or cuda.")]
Scheduler = Annotated[
    str | None, text("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]

IdColumn = Annotated[
    str | None, text("--id-column", metavar="COLUMN", help="By name, or by number from 1.")
]
LabelColumn = Annotated[
    str | None, text("--label-column", metavar="COLUMN", help="By name, or by number from 1.")
]
Rows = Annotated[
    str | None,
    text("--rows", metavar="SPLITS", help="Use only these splits, such as train or train,valid."),
]
Hierarchy = Annotated[
    str, Option(metavar="KIND", help="Of the labels: auto, none, dotted, or an OBO file.")
]
Identity = Annotated[float, Option(metavar="PERCENT", help="Proteins above it are relatives.")]
Folds = Annotated[int, Option(metavar="N", help="How many folds.")]

Cutoff = Annotated[
    str | None,
    text("--cutoff", metavar="PRESET", help="For segment libraries: sbase-a, sbase-b or paper-b."),
]
Binary = Annotated[bool, Option("--binary", help="Domain vectors hold 1 in place of each score.")]
Lag = Annotated[int, Option("--lambda", metavar="N", help="Of pseudo amino acid composition.")]
Weight = Annotated[float, Option(metavar="W", help="Of pseudo amino acid composition.")]
Coupling = Annotated[str, Option(metavar="NAME", help="chou, hydrophobicity or grantham.")]

METHOD_NAMES = (
    "combined (default), nearest, svm, best-hit, covariant, hamming, euclidean, mahalanobis, "
    "simca or complement."
)
Kernel = Annotated[str, Option(metavar="NAME", help="Of the SVM: rbf, linear or polynomial.")]
Cost = Annotated[float, Option("-C", "--cost", metavar="C", help="Of the SVM's margin errors.")]
Gamma = Annotated[float | None, text("--gamma", metavar="G", help="Of the SVM's kernel.")]
Degree = Annotated[int, Option(metavar="N", help="Of the polynomial kernel.")]
NoAbstain = Annotated[
    bool, Option("--no-abstain", help="The SVM calls proteins that have no domain too.")
]
Evidence = Annotated[str, Option(metavar="KINDS", help="What combined draws on.")]
ALL_EVIDENCE = "domains,homologues,embedding"


def runtime(
    threads: int | None, no_cache: bool = False, device: str = "cpu", scheduler: str | None = None
) -> "Runtime":
    from profund.runtime import Runtime

    return Runtime(
        threads=threads, cache=not no_cache, progress=True, device=device, scheduler=scheduler
    )
