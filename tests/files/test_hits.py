import pytest

from profund.errors import DataError
from profund.files.hits import Hit, read_hits


def interproscan(*rows):
    return "".join(
        f"P1\t{'0f' * 16}\t300\t{row}\tT\t01-02-2025{entry}\n".replace(",", "\t")
        for row, entry in rows
    )


INTERPROSCAN_5 = interproscan(
    ("Pfam,PF00001,Receptor,5,90,1.5E-20", ",IPR000001,Receptor fold"),
    ("PANTHER,PTHR1,,1,300,0.0", ""),
    ("ProSiteProfiles,PS50001,Repeat,7,40,12.5", ""),
    ("Coils,Coil,Coil,1,20,-", ""),
    ("MobiDBLite,mobidb-lite,disorder,1,20,-", ""),
    ("SignalP_EUK,SignalP-noTM,,1,20,-", ""),
)
INTERPROSCAN_6 = interproscan(
    ("Pfam,PF00001,Receptor,5,90,1.5E-20", ",IPR000001,Receptor fold,-,-"),
    ("PANTHER,PTHR1,-,1,300,0.0", ",-,-,-,-"),
    ("PROSITE profiles,PS50001,Repeat,7,40,12.5", ",-,-,-,-"),
    ("COILS,Coil,-,1,20,-", ",-,-,-,-"),
    ("MobiDB-lite,mobidb-lite,-,1,20,-", ",-,-,-,-"),
    ("DeepTMHMM,TMhelix,-,1,20,-", ",-,-,-,-"),
)

DOMAIN = "1e-30 99.0 0.1 1 2 1e-25 2e-21 70.5 0.1 1 80 5 90 4 92 0.95 Some words\n"
BLAST = "P1\tfamily1\t40.5\t86\t40\t1\t5\t90\t3\t88\t2e-21\t70.5\n"


@pytest.mark.parametrize("content", [INTERPROSCAN_5, INTERPROSCAN_6], ids=["5", "6"])
def test_interproscan(saved, content):
    table = read_hits(saved(content))
    assert table.format == "interproscan"
    assert table.of("P1") == (
        Hit("IPR000001", "Receptor fold", None, 1.5e-20, 5, 90),
        Hit("PTHR1", "PTHR1", None, 0.0, 1, 300),
        Hit("PS50001", "Repeat", 12.5, None, 7, 40),
    )


@pytest.mark.parametrize(
    ("program", "content", "family"),
    [
        ("hmmscan", f"Kin - 100 P1 - 100 {DOMAIN}# Program:  hmmscan\n", "Kin"),
        ("hmmsearch", f"P1 - 100 Kin - 100 {DOMAIN}# Program:  hmmsearch\n", "Kin"),
        ("hmmscan", f"Kin PF00069.17 100 P1 - 100 {DOMAIN}", "PF00069"),
        ("hmmsearch", f"P1 - 100 Kin PF00069.17 100 {DOMAIN}", "PF00069"),
        ("hmmscan", f"Kin - 80 P1 - 100 {DOMAIN}", "Kin"),
        ("hmmsearch", f"P1 - 100 Kin - 80 {DOMAIN}", "Kin"),
    ],
)
def test_hmmer_sides_are_told_by_comment_accession_or_length(saved, program, content, family):
    table = read_hits(saved(content))
    assert table.format == program
    assert table.hits == {"P1": (Hit(family, "Kin", 70.5, 2e-21, 5, 90),)}


@pytest.mark.parametrize(
    "content",
    [
        BLAST,
        "qseqid\tsseqid\tand so on\n" + BLAST.replace("\n", "\r\n"),
        "# BLASTP 2.15.0+\n# Fields: subject id, evalue, query acc.ver, q. start, q. end, "
        "bit score\n# 1 hits found\nfamily1\t2e-21\tP1\t5\t90\t70.5\n",
    ],
)
def test_blast(saved, content):
    table = read_hits(saved(content))
    assert table.format == "blast"
    assert table.hits == {"P1": (Hit("family1", "family1", 70.5, 2e-21, 5, 90),)}


def test_a_search_that_found_nothing(saved):
    assert read_hits(saved("# BLASTP 2.15.0+\n# Query: P1\n# 0 hits found\n")).hits == {}


@pytest.mark.parametrize(
    ("content", "score"),
    [
        ("P1\tPF00001.5\nP1\tb\nP2\t\n", None),
        ("Entry\tLength\tPfam\nP1\t300\tPF00001;b;\n", None),
        ("orf,cluster,score\nP1,PF00001,NaN\nP1,b,\n", None),
        ("P1,PF00001,7.5\nP1,b,7.5\n", 7.5),
        ("My hits\nScore;Family;Protein\n7,5;PF00001;P1\n7,5;b;P1\n", 7.5),
    ],
)
def test_plain_tables(saved, content, score):
    table = read_hits(saved(content))
    assert table.format == "table"
    assert table.hits == {"P1": (Hit("PF00001", "PF00001", score), Hit("b", "b", score))}


def test_a_table_of_domains_reads_back(piped):
    content = b"id\tfamily\tname\tstart\tend\tscore\tevalue\nP1\tPF00069\tKin\t5\t90\t70.5\t2e-21\n"
    assert read_hits(piped(content)).of("P1") == (Hit("PF00069", "Kin", 70.5, 2e-21, 5, 90),)


def test_uniprot_ids_match_either_way_round(saved):
    table = read_hits(saved("P1\ta\nsp|P2|B_HUMAN\tb\n"))
    assert table.of("sp|P1|A_HUMAN") == (Hit("a", "a"),)
    assert table.of("P2") == (Hit("b", "b"),)
    assert table.of("P3") == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("id\tscore\nP1\t7.5\n", "columns 'id' and 'family'"),
        (">P1\nMKVLAAGIVG\n", "not InterProScan TSV"),
        (INTERPROSCAN_5 + "P2\t0f0f", "line 7: not a whole row of InterProScan"),
        (BLAST + BLAST.replace("family1", ""), "line 2: .* the family is missing"),
        (BLAST[:20] + "\n" + BLAST, "line 1: not a whole row of BLAST"),
        (BLAST + BLAST[:20], "line 2: not a whole row of BLAST"),
        (f"Kin - 80 P1 - 100 {DOMAIN}Kin - 80 P2", "line 2: not a whole row of a HMMER"),
        (f"Kin - 100 P1 - 100 {DOMAIN}", "cannot tell proteins from profiles"),
        ("#   --- full sequence ---- --- best 1 domain ----\n", "--domtblout"),
        ("P1\ta\t5\nP2\tb\thigh\n", "row 2: 'high' is not a number"),
        ("P1\ta\t1,234\n", "row 1: the comma in '1,234'"),
    ],
)
def test_unfit_files_are_refused(saved, content, message):
    with pytest.raises(DataError, match=rf"input\.txt.*{message}"):
        read_hits(saved(content))


def test_interpro_n_gives_a_score_under_any_analysis(saved):
    row = f"P1\t{'0' * 32}\t99\tPfam\tPF00069\t-\t5\t90\t0.97\tInterPro-N\t01-01-2026\t-\t-\t-\t-\n"
    assert read_hits(saved(row)).of("P1") == (Hit("PF00069", "PF00069", 0.97, None, 5, 90),)
