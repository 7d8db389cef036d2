import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profund.errors import DataError
from profund.proteins import ALPHABET, AMINO_ACIDS, MAX_LENGTH, Protein


@pytest.mark.parametrize(
    "text",
    [
        "mkvlaagivgqw",
        "MKVLAAGIVGQW*",
        "MKVLAAGIVGQW.",
        "--MKV-LAA..GIVGQW*--",
        "  1 mkvlaagivg\n 11 qw\n",
        "MKVLAAGIVG\N{NO-BREAK SPACE}QW",
    ],
)
def test_formatting_vanishes_silently(text):
    assert Protein.parse("p", text) == Protein("p", "MKVLAAGIVGQW")


def test_changed_residues_are_noted():
    protein = Protein.parse("p", "MUUOBZJ*KXKVLAAGIVG*")
    assert protein.sequence == "MCCKXXXXKXKVLAAGIVG"
    assert protein.note == (
        "2 U read as C; 1 O read as K; 1 B read as X; 1 Z read as X; 1 J read as X; "
        "1 internal stop read as X; 1 X (unknown)"
    )
    assert not protein.problem


@pytest.mark.parametrize("character", ">?é_ß")
def test_other_characters_are_refused(character):
    with pytest.raises(DataError, match=f"'p1' holds '[{character}]'"):
        Protein.parse("p1", f"MKV{character}LAA")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("*", "empty"),
        ("X" * 30, "only X"),
        ("MKVLAAGIV" + "X" * 30, "too short"),
        ("GATTACA" * 30, "looks like DNA"),
    ],
)
def test_problems(text, problem):
    assert Protein.parse("p", text).problem.startswith(problem)


@pytest.mark.parametrize("text", ["MKVLAAGIVG", "GATTACAGATTACA", "GA" * 200, "MK" * 50_000])
def test_unusual_proteins_can_be_judged(text):
    assert Protein.parse("p", text).problem == ""


def test_length_is_limited():
    with pytest.raises(DataError, match="'p' is longer than the limit of 100,000"):
        Protein.parse("p", "M" * (MAX_LENGTH + 1))


@given(st.text(string.ascii_letters + string.digits + " \n*.-"))
def test_normalising_gives_the_alphabet_and_is_idempotent(text):
    sequence = Protein.parse("p", text).sequence
    assert set(sequence) <= set(ALPHABET)
    assert Protein.parse("p", sequence).sequence == sequence


@given(st.text(AMINO_ACIDS))
def test_clean_sequences_are_untouched(sequence):
    assert Protein.parse("p", sequence) == Protein("p", sequence)
