"""What users stored with any release still opens, and gives the same answers."""

import json
from pathlib import Path

import pytest
from stored import make

from profund.library.reading import LIBRARY_FORMAT
from profund.model import MODEL_FORMAT

HERE = Path(__file__).parent
CASES = {
    f"{file.parent.name}/{name}": expected
    for file in HERE.glob("*/expected.json")
    for name, expected in json.loads(file.read_text()).items()
}


def test_todays_formats_have_their_files():
    assert f"{MODEL_FORMAT.version}/combined.model" in CASES
    assert f"{LIBRARY_FORMAT.version}/profiles.library" in CASES


@pytest.mark.usefixtures("real_encoder")
@pytest.mark.parametrize("name", CASES)
def test_a_stored_file_gives_its_answers(name):
    if name.endswith(".library"):
        assert make.families(HERE / name) == CASES[name]
    else:
        assert make.answers(HERE / name) == [pytest.approx(row, abs=0.05) for row in CASES[name]]
