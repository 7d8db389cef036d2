import io

import numpy as np
import pytest
from xlsxwriter import Workbook

from profund.errors import DataError
from profund.files.ids import IdIndex
from profund.files.labels import read_dataset

SEQUENCE = "MKVLAAGIVGLLLAQW"
PROTEINS = dict.fromkeys(["sp|P12345|A_HUMAN", "007", "NA", "g4"], SEQUENCE)
ROWS = [("P12345", "01"), ("007", "1.10"), ("NA", "NA"), ("g4", "protéase")]
CLEAN = {"sp|P12345|A_HUMAN": ["01"], "007": ["1.10"], "NA": ["NA"], "g4": ["protéase"]}


def text(form="{0}\t{1}", header="id\tlabel\n", rows=ROWS):
    return header + "".join(form.format(*row, number) + "\n" for number, row in enumerate(rows, 1))


def workbook(*sheets):
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return stream.getvalue()


def classes_by_id(dataset):
    return {
        protein.id: [dataset.classes[column] for column in np.flatnonzero(row)]
        for protein, row in zip(dataset.proteins, dataset.labels, strict=True)
    }


FORMS = {
    "tsv": text(),
    "comma": text("{0},{1}", "id,label\n"),
    "semicolon": text("{0};{1}", "id;label\n"),
    "spaces": text("{0}   {1}", ""),
    "quoted": text('"{0}", "{1}"', '"id","label"\n').encode("utf-8-sig"),
    "utf-16": text().replace("\n", "\r\n").encode("utf-16"),
    "windows": text().encode("cp1252"),
    "cr": text().replace("\n", "\r"),
    "xlsx": workbook([["Read me"]], [["My labels"], [], ["ID", "Class"], *ROWS]),
    "title": text("{0};{1}", "Labels, by Ann\nName;Ann\n;\nid;label\n"),
    "title and no header": text(header="My labels\n\n"),
    "empty rows": text("\t\n\n{0}\t{1}\t\t"),
    "stray spaces": text(" {0} \t {1}\N{NO-BREAK SPACE}", " id \t label \n"),
    "other names": text(header="Protein_ID\tCATEGORY\n"),
    "unknown names": text(header="Eiweiß\tKlasse\n"),
    "no header": text(header=""),
    "swapped": text("{1}\t{0}", ""),
    "more columns": text("{2}\t{0}\tx, y\t{1}", "\tid\tpartition\tlabel\n"),
    "from R": text('"{2}" "{0}" "{1}"', '"id" "label"\n'),
    "joined files": text(rows=ROWS[:2]) + text(rows=ROWS[2:]),
    "comments": text("{0},{1}\n# checked, twice, by Ann", "#id,label\n"),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_forms_give_the_clean_result(saved, caplog, content):
    dataset = read_dataset(PROTEINS, saved(content))
    assert classes_by_id(dataset) == CLEAN
    assert dataset.classes == ("01", "1.10", "NA", "protéase")
    assert (dataset.multilabel, dataset.splits) == (False, None)
    assert "left out" not in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("labels", [("°C", "×"), ("protéase", "µ"), ("charset=cp1252", "é")])
def test_symbols_survive_every_encoding(saved, encoding, labels):
    path = saved("1\t{}\n2\t{}\n".format(*labels).encode(encoding))
    assert read_dataset([SEQUENCE] * 2, path).classes == tuple(sorted(labels))


def test_numbers_in_a_workbook_read_as_they_show(saved):
    dataset = read_dataset([SEQUENCE] * 2, saved(workbook([["id", "label"], [1, 3], [2, 1.5]])))
    assert classes_by_id(dataset) == {"1": ["3"], "2": ["1.5"]}


@pytest.mark.parametrize(
    "content",
    ["1\tx; y;\n2\ty\n", "1,x;y\n2,y\n", 'id;label\n1;"x;y"\n2;y\n', "1\tx\n2\ty\n1\ty\n1\tx\n"],
)
def test_several_labels(saved, content):
    dataset = read_dataset([SEQUENCE] * 2, saved(content))
    assert classes_by_id(dataset) == {"1": ["x", "y"], "2": ["y"]}
    assert dataset.multilabel


@pytest.mark.parametrize(("ids", "labels"), [("code", "New Scheme"), (1, 3), ("1", "3")])
def test_options_settle_what_is_ambiguous(saved, ids, labels):
    path = saved(text("{0}\tx\t{1}", "code\told\tnew_scheme\n"))
    with pytest.raises(DataError, match=r"--label-column among 2 \('old'\), 3 \('new_scheme'\)"):
        read_dataset(PROTEINS, path)
    assert classes_by_id(read_dataset(PROTEINS, path, id_column=ids, label_column=labels)) == CLEAN


@pytest.mark.parametrize("column", ["absent", 0, 3])
def test_an_unknown_column(saved, column):
    with pytest.raises(DataError, match=r"no column .* 1 \('id'\), 2 \('label'\)"):
        read_dataset(PROTEINS, saved(text()), label_column=column)


def test_spellings_of_a_class_are_merged_and_reported(caplog):
    dataset = read_dataset([SEQUENCE] * 5, ["Type I", "type  i", "Type I", "TypeI", "other"])
    assert dataset.classes == ("Type I", "other")
    assert "read 'TypeI', 'type i' as the class 'Type I'" in caplog.text


def test_splits_and_take(saved):
    path = saved("id,split,label\n1,Train,x\n2,validation,y\n3,test,x\n")
    dataset = read_dataset([SEQUENCE] * 3, path)
    assert dataset.splits == ("train", "valid", "test")
    part = dataset.take(np.array([2, 0]))
    assert (classes_by_id(part), part.splits) == ({"3": ["x"], "1": ["x"]}, ("test", "train"))
    assert part.classes == dataset.classes
    assert dataset.take([]).labels.shape == (0, 2)


def test_what_is_left_out_is_counted_and_shown(saved, caplog):
    proteins = PROTEINS | {"bare": SEQUENCE, "blank": SEQUENCE, "short": "MKV"}
    path = saved(text(rows=[("lost", "01"), *ROWS, ("blank", ""), ("short", "rare")]))
    dataset = read_dataset(proteins, path)
    assert classes_by_id(dataset) == CLEAN
    assert "rare" not in dataset.classes
    assert "1 labelled id without a protein ('lost')" in caplog.text
    assert "2 proteins without a label ('bare', 'blank')" in caplog.text
    assert "1 protein that cannot be judged ('short: too short" in caplog.text


def test_labels_may_cover_a_small_part_of_a_proteome():
    assert len(read_dataset([SEQUENCE] * 50, {"1": "x", "2": "y"})) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id\tlabel\n", "expected rows with an id and a label"),
        ("007\ng4\n", "expected rows with an id and a label"),
        ("id\tlabel\na\tx\nb\ty\n", "most ids do not match"),
        ("007\tx\na\tx\nb\ty\n", r"most ids do not match: 2 labelled ids .*'a', 'b'"),
        ("007\tx\ng4\tX\n", "only one class"),
        ("id,label\n007,x\ng4,kinase, putative\n", "row 3: 3 cells under 2 titles"),
        ('id,label\n007,"x\ng4,y\nNA,z\n', "row 2: quotation marks"),
        ("id,label\n007,x\n,y\n", "row 3: the label 'y' has no id"),
        ("id,label,split\n007,x,train\ng4,y,tset\n", "row 3: the split is 'tset'"),
        ("id,label,split\n007,x,train\n007,y,test\n", "'007' is in both test and train"),
        (workbook([["id", "label"], ["007", "x"], ["", "y"]]), "row 4: the label 'y' has no id"),
        (workbook(ROWS)[:-200], "damaged workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "xlsx",
)
def test_unfit_labels_are_refused(saved, content, message):
    with pytest.raises(DataError, match=rf"input\.txt.*{message}"):
        read_dataset(PROTEINS, saved(content))


def test_repeated_ids():
    same = [("a", SEQUENCE), ("b", SEQUENCE), ("a", SEQUENCE)]
    assert classes_by_id(read_dataset(same, {"a": "x", "b": "y"})) == {"a": ["x"], "b": ["y"]}
    with pytest.raises(DataError, match="'a' is repeated with different sequences"):
        read_dataset([*same, ("a", SEQUENCE + "K")], {"a": "x", "b": "y"})


def test_a_uniprot_export_trains_directly(piped):
    export = (
        "Entry\tReviewed\tEntry Name\tOrganism\tLength\tSequence\tSubcellular location [CC]\n"
        f"P1\treviewed\tA_YEAST\tYeast\t16\t{SEQUENCE}\tSUBCELLULAR LOCATION: Cell membrane "
        "{ECO:0000269|PubMed:1}; Multi-pass membrane protein. Note=Moves; fast. "
        "SUBCELLULAR LOCATION: [Isoform 2]: Nucleus.\n"
        f"P2\treviewed\tB_YEAST\tYeast\t16\t{SEQUENCE}\tSUBCELLULAR LOCATION: Nucleus.\n"
        f"P3\treviewed\tC_YEAST\tYeast\t16\t{SEQUENCE}\t\n"
    )
    assert classes_by_id(read_dataset(piped(export.encode()))) == {
        "P1": ["Cell membrane", "Multi-pass membrane protein", "Nucleus"],
        "P2": ["Nucleus"],
    }


def test_fasta_alone_has_no_labels(saved):
    with pytest.raises(DataError, match="no labels"):
        read_dataset(saved(f">a\n{SEQUENCE}\n"))


@pytest.mark.parametrize(
    "labels",
    [{"1": ["0", "x"], "2": "x", "3": None}, ["0;x", {"x"}, float("nan")], [(0, "x"), "x", []]],
)
def test_labels_as_python_objects(labels):
    assert classes_by_id(read_dataset([SEQUENCE] * 3, labels)) == {"1": ["0", "x"], "2": ["x"]}


@pytest.mark.parametrize(("labels", "message"), [(["x"], "1 given for 2"), (np.eye(2), "matrix")])
def test_unfit_objects_are_refused(labels, message):
    with pytest.raises(DataError, match=message):
        read_dataset([SEQUENCE] * 2, labels)


def test_ids_match_by_uniprot_parts_only_where_that_is_unambiguous():
    index = IdIndex(["sp|P1|A_HUMAN", "sp|P1-2|A_HUMAN", "tr|P2|B_HUMAN", "P3", "gi|4|ref|NP_4|"])
    assert index.find("P1") == "sp|P1|A_HUMAN"
    assert index.find("B_HUMAN") == "tr|P2|B_HUMAN"
    assert index.find("sp|P3|C_HUMAN") == "P3"
    assert [index.find(id) for id in ("A_HUMAN", "sp", "4", "")] == [None] * 4
