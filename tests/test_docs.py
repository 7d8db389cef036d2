"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import synthetic

import profund
from profund.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def _user_files(real_encoder, tmp_path, monkeypatch, rng):
    """Remote relatives of two of the example proteins."""
    parents = [p.sequence[:90] for p in profund.read_proteins(profund.EXAMPLE_PROTEINS)[4:6]]
    proteins = {f"p{n}": synthetic.mutate(rng, parents[n % 2], 0.45) for n in range(20)}
    synthetic.write_fasta(tmp_path / "proteins.faa", proteins)
    synthetic.write_fasta(tmp_path / "new.faa", parents)
    for name, header in (("labels.tsv", "label"), ("interproscan.tsv", "family")):
        rows = "".join(f"{id}\t{'ab'[n % 2]}\n" for n, id in enumerate(proteins))
        (tmp_path / name).write_text(f"id\t{header}\n{rows}")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_user_files")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda p: p.name)
def test_commands_run(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert (program, main(arguments)) == ("profund", 0), line


@pytest.mark.usefixtures("_user_files")
@pytest.mark.parametrize(
    "code", blocks(ROOT / "docs/python.md", "python") + blocks(PAGES[0], "python"), ids=lambda _: ""
)
def test_python_runs(code, capsys):
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
