"""Imports go one way, as the data does."""

import ast
from pathlib import Path

import profund

LAYERS = [
    "errors arrays folders progress workers predictions",
    "proteins jit simd",
    "dataset residues",
    "files search",
    "encoder library hierarchy outputs",
    "features",
    "learners cluster",
    "evaluation methods runtime",
    "model",
    "annotator reports",
    "jobs",
    "estimators cli",
    "__main__",
]
"""Each may import from the lines above it."""

ROOT = Path(profund.__file__).parent


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "profund")


def test_no_part_imports_from_its_own_layer_or_a_later_one():
    depth = {part: number for number, line in enumerate(LAYERS) for part in line.split()}
    links = {
        (part, other)
        for path in ROOT.rglob("*.py")
        for part in [path.relative_to(ROOT).parts[0].removesuffix(".py")]
        for other in set(imported(path)) - {"__version__"}
    }
    assert ("cli", "jobs") in links
    assert not {(a, b) for a, b in links if a != b and depth[a] <= depth[b]}
