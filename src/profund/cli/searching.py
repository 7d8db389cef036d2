"""profund domains, search and features."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Option

from profund.cli import options as o


def domains(
    proteins: o.Proteins,
    library: o.Library = None,
    output: o.Output = None,
    gff: Annotated[bool, Option("--gff", help="Write GFF3, whatever the suffix.")] = False,
    evalue: Annotated[
        float, Option(metavar="E", help="For families without gathering cut-offs.")
    ] = 0.005,
    overlaps: Annotated[
        bool, Option("--overlaps", help="Keep hits that lose to a better one of their clan.")
    ] = False,
    exhaustive: o.Exhaustive = False,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
    scheduler: o.Scheduler = None,
) -> None:
    """Find domains.

    The output is TSV, or .gff3, .csv, .xlsx or .parquet.
    """
    from profund.files.streams import check_outputs
    from profund.jobs.searching import find_domains
    from profund.outputs.searches import write_domains

    check_outputs(output, inputs=[proteins, library])
    runtime = o.runtime(threads, no_cache, scheduler=scheduler)
    found = find_domains(
        proteins, library, evalue=evalue, overlaps=overlaps, exhaustive=exhaustive, runtime=runtime
    )
    with closing(found):
        write_domains(found, output, gff=gff)


def search(
    queries: Annotated[str, Argument(metavar="QUERIES", help="Proteins to find relatives of.")],
    targets: Annotated[str, Argument(metavar="TARGETS", help="Proteins to search in.")],
    output: o.Output = None,
    evalue: Annotated[float, Option(metavar="E", help="The highest to report.")] = 0.01,
    exhaustive: o.Exhaustive = False,
    threads: o.Threads = None,
) -> None:
    """Align proteins to proteins. The output is BLAST's table of 12 columns."""
    from profund.files.streams import check_outputs
    from profund.jobs.searching import search_proteins
    from profund.outputs.searches import write_alignments

    check_outputs(output, inputs=[queries, targets])
    runtime = o.runtime(threads)
    found = search_proteins(queries, targets, evalue=evalue, exhaustive=exhaustive, runtime=runtime)
    write_alignments(found, output)


def features(
    proteins: o.Proteins,
    kind: Annotated[
        str,
        o.text("--kind", metavar="KIND", help="domains, composition, pairs, pseaac or embedding."),
    ],
    output: o.Output = None,
    library: o.Library = None,
    hits: o.Hits = None,
    encoder: o.Encoder = None,
    cutoff: o.Cutoff = None,
    binary: o.Binary = False,
    lag: o.Lag = 20,
    weight: o.Weight = 0.05,
    coupling: o.Coupling = "chou",
    exhaustive: o.Exhaustive = False,
    threads: o.Threads = None,
    no_cache: o.NoCache = False,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
) -> None:
    """Write a representation as a matrix.

    The output is TSV, or .npz, .svmlight, .csv, .xlsx or .parquet.
    """
    from profund.features.recipe import Representation
    from profund.files.matrices import check_matrix_name
    from profund.files.streams import check_outputs
    from profund.jobs.describing import featurise

    check_outputs(output, inputs=[proteins, library, hits])
    check_matrix_name(output)
    featurise(
        proteins,
        kind,
        representation=Representation(
            cutoff=cutoff, binary=binary, lag=lag, weight=weight, coupling=coupling
        ),
        library=library,
        hits=hits,
        encoder=encoder,
        exhaustive=exhaustive,
        runtime=o.runtime(threads, no_cache, device, scheduler),
    ).save(output)
