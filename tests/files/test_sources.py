import gzip
import io
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profund.errors import DataError
from profund.files.fasta import iter_fasta, parse_fasta, write_fasta
from profund.files.sources import ProteinSpool, read_proteins
from profund.proteins import AMINO_ACIDS, Protein

FIRST, SECOND = "MKVLAAGIVGLLLAQW", "MSTNPKPQRKTKRNTN"
FASTA = f">a protéine one\n{FIRST[:9]}\n{FIRST[9:]}\n>b\n{SECOND}\n"
CLEAN = [Protein("a", FIRST, "protéine one"), Protein("b", SECOND)]

FORMS = {
    "clean": FASTA,
    "crlf": FASTA.replace("\n", "\r\n"),
    "cr": FASTA.replace("\n", "\r"),
    "bom": FASTA.encode("utf-8-sig"),
    "joined files with boms": FASTA.replace(">", "\ufeff>"),
    "utf-16": FASTA.encode("utf-16"),
    "blank lines": "\n \n" + FASTA.replace("\n", "\n\n"),
    "no last newline": FASTA.rstrip(),
    "stray spaces": FASTA.replace(">", " > ").replace("\n", " \n"),
    "comments": "; made today\n" + FASTA.replace(">b", "# second\n>b"),
    "gzip": gzip.compress(FASTA.encode()),
    "table": f"Entry\tProtein names\tSequence\na\tprotéine one\t{FIRST}\nb\t\t{SECOND}\n",
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_forms_give_the_clean_result(saved, piped, content):
    path = saved(content)
    assert read_proteins(path) == CLEAN
    assert read_proteins(piped(path.read_bytes())) == CLEAN


def test_accents_in_another_encoding_cost_only_the_accent(saved):
    assert [p.sequence for p in read_proteins(saved(FASTA.encode("cp1252")))] == [FIRST, SECOND]


def test_every_record_is_kept_with_its_id_as_typed(saved):
    ids = ["sp|P12345|A_HUMAN", "123", "007", "NA", "007"]
    proteins = list(iter_fasta(saved("".join(f">{id}\n{FIRST}\n" for id in ids) + ">empty\n")))
    assert [protein.id for protein in proteins] == [*ids, "empty"]
    assert proteins[-1].problem == "empty sequence"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("\n \n", "the file is empty"),
        (f"{FIRST}\n", "not FASTA"),
        ("id\tlabel\na\tmultipass\n", "not FASTA"),
        ("@read\nACGT\n+\nIIII\n", "not FASTA"),
        (bytes(range(256)), "not a workbook, nor text"),
        (">g\nATGGCGTTNAACCGGTTAA\n>h\nacgtacgt\n", "nucleotides.*gene caller"),
        (">g\nAUGGCGUUUAACCGGUUAA\n", "nucleotides.*gene caller"),
        (f">a\n{FIRST}\n>b\n{FIRST}>c\n", "line 3: record 'b' holds '>'"),
        (f"id,sequence\na,{FIRST}\nb,MK?\n", "row 3: record 'b' holds '.'"),
        ("id,sequence\na,GATTACAGATTACA\n", "nucleotides"),
    ],
)
def test_unfit_files_are_refused(saved, content, message):
    with pytest.raises(DataError, match=rf"input\.txt.*{message}"):
        read_proteins(saved(content))


def test_a_peptide_of_bases_among_proteins_is_a_protein(saved):
    proteins = read_proteins(saved(">p\nGATTACAGATTACA\n" + FASTA))
    assert proteins[0] == Protein("p", "GATTACAGATTACA")
    assert not proteins[0].problem


@pytest.mark.parametrize(
    ("start", "filling", "message"),
    [
        (b">a\n", b"MKVL", "limit of 100,000 residues"),
        (b">a\n", b"ACGT", "gene caller"),
        (b">a", b"name", "limit of 5,000,000 characters"),
        (b">a\n", b" " * 99 + b"\n", "limit of 5,000,000 characters"),
        (b"id,", b"name", "limit of 5,000,000 characters"),
        (b"id,sequence\n", b"\n", "limit for a table"),
    ],
)
def test_a_small_file_that_expands_hugely_is_refused(saved, start, filling, message):
    megabyte = gzip.compress(filling * (10**6 // len(filling)))
    with pytest.raises(DataError, match=message):
        read_proteins(saved(gzip.compress(start) + megabyte * 1_000))


@pytest.mark.parametrize(
    "source",
    [
        {"1": FIRST.lower(), "2": SECOND + "*"},
        [FIRST, SECOND],
        [(1, FIRST), ["2", SECOND.encode()]],
        [Protein("1", FIRST.lower()), Protein("2", SECOND)],
        [SimpleNamespace(id="1", seq=FIRST), SimpleNamespace(id="2", seq=SECOND, description="2")],
    ],
)
def test_python_objects(source):
    assert read_proteins(source) == [Protein("1", FIRST), Protein("2", SECOND)]


def test_a_normalised_protein_keeps_its_note():
    protein = Protein.parse("a", FIRST + "U")
    assert read_proteins([protein]) == [protein]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["GATTACAGATTACA"], "nucleotides"),
        ({"a": None}, "record 1 has None"),
        ({"a": float("nan")}, "record 1 has nan"),
        ([FIRST, 3], "record 2 is of type int"),
    ],
)
def test_unfit_objects_are_refused(source, message):
    with pytest.raises(DataError, match=message):
        read_proteins(source)


def test_a_spool_checks_everything_first(saved):
    with pytest.raises(DataError, match="record 'last'"):
        ProteinSpool(saved(FASTA * 1_000 + ">last\nMK?\n"))


proteins = st.lists(
    st.builds(
        Protein,
        st.text("ab|0é>", min_size=1, max_size=5),
        st.text(AMINO_ACIDS.replace("C", ""), max_size=130),
        st.sampled_from(["", "a kinase"]),
    ),
    min_size=1,
    max_size=8,
)


@given(proteins)
def test_written_fasta_reads_back(proteins):
    stream = io.BytesIO()
    write_fasta(proteins, stream)
    assert list(parse_fasta(io.BufferedReader(io.BytesIO(stream.getvalue())), "")) == proteins


@given(proteins, st.integers(1, 300))
def test_batches_hold_every_protein_in_order(proteins, residues):
    with ProteinSpool(proteins) as spool:
        pairs = list(zip(spool.batches(residues), spool.batches(residues), strict=True))
    batches = [batch for batch, again in pairs if batch == again]
    assert [protein for batch in batches for protein in batch] == proteins
    assert (spool.count, spool.residues) == (len(proteins), sum(len(p.sequence) for p in proteins))
    assert all(len(b) == 1 or sum(len(p.sequence) for p in b) <= residues for b in batches)
