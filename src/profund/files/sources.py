"""Proteins from wherever a user has them: a FASTA file, a table or Python objects."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO, Protocol, Self, TypeAlias

from profund.errors import DataError, ProfundError
from profund.files.columns import ID_NAMES, SEQUENCE_NAMES, Column, Table
from profund.files.fasta import is_fasta, parse_fasta, refuse_nucleotides
from profund.files.sheets import read_rows
from profund.files.streams import FilePath, input_name, open_binary
from profund.proteins import Protein, batches

IN_MEMORY = "the proteins"
"""What messages call proteins that came from no file."""


class SequenceRecord(Protocol):
    """An object such as Biopython's `SeqRecord`."""

    @property
    def id(self) -> Any: ...
    @property
    def seq(self) -> Any: ...


ProteinSource: TypeAlias = (
    FilePath | Mapping[str, str] | Iterable[Protein | tuple[str, str] | str | SequenceRecord]
)
"""A path, sequences by id, or records. Bare sequences get the ids "1", "2" and so on."""


def source_name(source: ProteinSource) -> str:
    """What messages call a source."""
    return input_name(source) if isinstance(source, str | os.PathLike) else IN_MEMORY


def iter_proteins(source: ProteinSource) -> Iterator[Protein]:
    """One normalised protein for every record. FASTA is streamed; a table is read whole."""
    name = source_name(source)
    if isinstance(source, str | os.PathLike):
        with open_binary(source) as stream:
            if is_fasta(stream):
                yield from parse_fasta(stream, name)
            else:
                yield from table_proteins(read_protein_table(stream, name))
    else:
        records = source.items() if isinstance(source, Mapping) else source
        proteins = (_from_object(record, number) for number, record in enumerate(records, 1))
        yield from refuse_nucleotides(proteins, name)


def read_proteins(source: ProteinSource) -> list[Protein]:
    return list(iter_proteins(source))


def require_proteins(source: ProteinSource) -> list[Protein]:
    """`read_proteins`, for a job that needs at least one."""
    if not (proteins := read_proteins(source)):
        raise DataError("there are no proteins")
    return proteins


def read_protein_table(stream: BinaryIO, name: str) -> Table:
    """A table that has a column of sequences."""
    table = Table.find(name, read_rows(stream, name), ID_NAMES + SEQUENCE_NAMES)
    if not table.named(SEQUENCE_NAMES):
        raise DataError(
            f"{name}: not FASTA, which starts with a '>' line, "
            "nor a table with the columns 'id' and 'sequence'"
        )
    if not table.rows:
        raise DataError(f"{name}: the table has no rows")
    return table


def table_id_column(table: Table, choice: Column | None = None) -> int:
    """The id column of a table of proteins."""
    if choice is not None:
        return table.chosen(choice)
    if (column := table.first_named(ID_NAMES)) is not None:
        return column
    others = [column for column in table.columns if column not in table.named(SEQUENCE_NAMES)]
    if len(others) != 1:
        raise DataError(f"{table.name}: cannot tell which column holds the ids; call it 'id'")
    return others[0]


def table_proteins(table: Table, id_column: Column | None = None) -> Iterator[Protein]:
    """One protein for each row of a table from `read_protein_table`."""
    ids, sequences = table_id_column(table, id_column), table.first_named(SEQUENCE_NAMES)
    descriptions = table.first_named(("description", "protein names"))

    def proteins() -> Iterator[Protein]:
        for row in table.rows:
            try:
                yield Protein.parse(row.cell(ids), row.cell(sequences), row.cell(descriptions))
            except DataError as error:
                raise table.error(row, error) from None

    return refuse_nucleotides(proteins(), table.name)


def _from_object(record: object, number: int) -> Protein:
    match record:
        case Protein():
            # One that was built by hand has not been through the normaliser.
            parsed = Protein.parse(record.id, record.sequence, record.description)
            return record if parsed.sequence == record.sequence else parsed
        case str():
            return Protein.parse(str(number), record)
        case (id, sequence):
            return Protein.parse(str(id), _as_text(sequence, number))
        case _ if hasattr(record, "id") and hasattr(record, "seq"):
            # Biopython repeats the id at the start of the description.
            title = f"{getattr(record, 'description', '')} "
            description = title.removeprefix(f"{record.id} ").strip()
            return Protein.parse(str(record.id), _as_text(record.seq, number), description)
    raise DataError(
        f"{IN_MEMORY}: record {number} is of type {type(record).__name__}, not a sequence, "
        "an (id, sequence) pair or an object with .id and .seq"
    )


def _as_text(sequence: object, number: int) -> str:
    if isinstance(sequence, bytes):
        return sequence.decode(errors="replace")
    # As text, None and NaN would pass for peptides. A real sequence can be sliced.
    if not hasattr(sequence, "__getitem__") or isinstance(sequence, float):
        raise DataError(f"{IN_MEMORY}: record {number} has {sequence!r} for a sequence")
    return str(sequence)


class ProteinSpool:
    """A whole input, checked and set aside in an anonymous temporary file.

    So a fault in the last record shows before any work starts, and progress has a total even for
    a pipe, in memory that does not grow with the input.
    """

    def __init__(self, source: ProteinSource) -> None:
        self.count = 0
        self.residues = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        try:
            self._fill(source)
        except BaseException:
            self._file.raw.close()  # Skips the flush, which would fail again on a full disk.
            raise

    def _fill(self, source: ProteinSource) -> None:
        try:
            for protein in iter_proteins(source):
                fields = (protein.id, protein.sequence, protein.description, protein.note)
                self._file.write(f"{json.dumps(fields)}\n".encode())
                self.count += 1
                self.residues += len(protein.sequence)
            self._file.flush()
        except OSError as error:
            raise ProfundError(
                f"cannot set the proteins aside in {tempfile.gettempdir()} (TMPDIR): {error}"
            ) from error

    def batches(self, residues: int) -> Iterator[list[Protein]]:
        return batches(self._proteins(), residues)

    def _proteins(self) -> Iterator[Protein]:
        position = 0
        while True:
            self._file.seek(position)  # Another pass may have moved it meanwhile.
            if not (line := self._file.readline()):
                return
            position += len(line)
            yield Protein(*json.loads(line))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()
