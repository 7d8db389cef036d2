"""Writes a model of each method, and a library, in today's formats, with what they predict.

Run it once for each new format version, and never for one that has been released.
"""

import json
from pathlib import Path

import profund
from profund.methods import METHODS
from profund.model import MODEL_FORMAT

EXAMPLES = profund.read_proteins(profund.EXAMPLE_PROTEINS)[4:]
QUERIES = [protein.sequence[:140] for protein in EXAMPLES]


def answers(model, **options):
    calls = (next(iter(p.calls.values())) for p in profund.predict(QUERIES, model, **options))
    return [[call.label, call.confidence] for call in calls]


def families(library):
    return [[d.family for d in found] for _, found in profund.find_domains(QUERIES, library)]


if __name__ == "__main__":
    folder = Path(__file__).with_name(str(MODEL_FORMAT.version))
    folder.mkdir()
    starts = range(0, 20, 5)
    pieces = [protein.sequence[start : start + 125] for protein in EXAMPLES for start in starts]
    codes = [code for code in ("1.1.1", "1.1.2", "1.2.1", "2.1.1") for _ in starts]
    expected = {}
    for name in METHODS:
        hierarchy = "dotted" if name == "combined" else "none"
        method = profund.Method(name, lag=2)
        model = profund.train(pieces, codes, method=method, hierarchy=hierarchy, folds=0)
        model.save(folder / f"{name}.model")
        expected[f"{name}.model"] = answers(model)
    segments = folder / "segments.faa"
    segments.write_text("".join(f">s {c}\n{s}\n" for s, c in zip(pieces, codes, strict=True)))
    for name, keep in (("profiles.library", False), ("segments.library", True)):
        profund.build_library(segments, folder / name, keep_segments=keep)
        expected[name] = families(folder / name)
    segments.unlink()
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
