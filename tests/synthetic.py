"""Made-up proteins, libraries and encoders. The same seed always gives the same data."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from safetensors.numpy import save_file

from profund.proteins import AMINO_ACIDS
from profund.search.scoring import BACKGROUND, BLOSUM62, UNGAPPED_LAMBDA

_LETTERS = np.array(list(AMINO_ACIDS))
_FREQUENCIES = BACKGROUND / BACKGROUND.sum()
_CHANGES = _FREQUENCIES * np.exp(UNGAPPED_LAMBDA * BLOSUM62[:20, :20]) * (1 - np.eye(20))
_CHANGES = np.cumsum(_CHANGES / _CHANGES.sum(axis=1, keepdims=True), axis=1)


def random_protein(rng: Generator, length: int) -> str:
    return "".join(rng.choice(_LETTERS, length, p=_FREQUENCIES))


def random_proteins(
    rng: Generator, count: int, shortest: int = 60, longest: int = 300
) -> list[str]:
    return [random_protein(rng, n) for n in rng.integers(shortest, longest + 1, count)]


def shuffled(rng: Generator, sequence: str) -> str:
    return "".join(rng.permutation(list(sequence)))


def low_complexity(rng: Generator, length: int, letters: str = "QQQQNNS") -> str:
    return "".join(rng.choice(list(letters), length))


def coiled_coil(rng: Generator, heptads: int) -> str:
    core, surface = "LLLLIM", "EEEKKQQRA"
    places = [core, surface, surface, core, surface, surface, surface] * heptads
    return "".join(rng.choice(list(letters)) for letters in places)


def membrane_helix(rng: Generator, length: int = 23) -> str:
    return low_complexity(rng, length, "LLLIIVVFFAAGM")


def substitute(rng: Generator, sequence: str, identity: float) -> str:
    """A relative of the same length, whose changes follow BLOSUM62."""
    codes = np.array([AMINO_ACIDS.index(letter) for letter in sequence], int)
    changes = (_CHANGES[codes, :-1] < rng.random((len(codes), 1))).sum(axis=1)
    return "".join(_LETTERS[np.where(rng.random(len(codes)) < identity, codes, changes)])


def mutate(rng: Generator, sequence: str, identity: float = 0.7, indels: float = 0.02) -> str:
    """A relative. `indels` is each residue's chance to start a gap of one to four residues."""
    residues = list(substitute(rng, sequence, identity))
    for place in np.flatnonzero(rng.random(len(residues)) < indels)[::-1]:
        size = rng.integers(1, 5)
        if rng.random() < 0.5:
            del residues[place : place + size]
        else:
            residues[place:place] = random_protein(rng, size)
    return "".join(residues)


def ancestors(rng: Generator, count: int, shortest: int = 70, longest: int = 120) -> dict[str, str]:
    """Unrelated domains, by family name: fam0, fam1 and so on."""
    domains = random_proteins(rng, count, shortest, longest)
    return {f"fam{number}": domain for number, domain in enumerate(domains)}


class Domain(NamedTuple):
    """Where a family lies in a protein: 1-based and inclusive."""

    family: str
    start: int
    end: int


class Chain(NamedTuple):
    sequence: str
    domains: tuple[Domain, ...]


def chain(
    rng: Generator, families: Mapping[str, str], architecture: Iterable[str], identity: float = 0.7
) -> Chain:
    """A protein with a relative of each named ancestor, between random linkers."""
    sequence, domains = random_protein(rng, rng.integers(5, 25)), []
    for family in architecture:
        relative = mutate(rng, families[family], identity)
        domains.append(Domain(family, len(sequence) + 1, len(sequence) + len(relative)))
        sequence += relative + random_protein(rng, rng.integers(5, 25))
    return Chain(sequence, tuple(domains))


def chains(
    rng: Generator, families: Mapping[str, str], count: int, identity: float = 0.7
) -> list[Chain]:
    """Proteins of one to three different domains, in any order."""
    sizes = rng.integers(1, min(len(families), 3) + 1, count)
    architectures = (rng.choice(list(families), size, replace=False).tolist() for size in sizes)
    return [chain(rng, families, architecture, identity) for architecture in architectures]


def write_fasta(path: Path, records: Mapping[str, str] | Sequence[str]) -> Path:
    """`records` maps headers to sequences. A plain list gets its row numbers as ids."""
    pairs = records.items() if isinstance(records, Mapping) else enumerate(records)
    path.write_text("".join(f">{header}\n{sequence}\n" for header, sequence in pairs))
    return path


def write_segments(
    path: Path, rng: Generator, families: Mapping[str, str], members: int = 5, identity: float = 0.8
) -> Path:
    """A segment library, with headers that read `>id family`."""
    records = {
        f"{family}_{number} {family}": mutate(rng, ancestor, identity)
        for family, ancestor in families.items()
        for number in range(members)
    }
    return write_fasta(path, records)


def write_stockholm(
    path: Path,
    rng: Generator,
    families: Mapping[str, str],
    members: int = 12,
    identity: float = 0.7,
    gathering: tuple[float, float] | None = None,
) -> Path:
    """An alignment for each family, with the accessions SY00000.1, SY00001.1 and so on."""
    lines = []
    for number, (family, ancestor) in enumerate(families.items()):
        lines += ["# STOCKHOLM 1.0", f"#=GF ID {family}", f"#=GF AC SY{number:05}.1"]
        if gathering:
            lines.append("#=GF GA {:.2f} {:.2f};".format(*gathering))
        for member in range(members):
            residues = np.array(list(substitute(rng, ancestor, identity)))
            residues[rng.random(len(residues)) < 0.02] = "-"
            lines.append(f"{family}_{member} {''.join(residues)}")
        lines.append("//")
    path.write_text("\n".join(lines) + "\n")
    return path


def tiny_encoder(
    folder: Path, *, layers: int = 3, width: int = 32, heads: int = 4, seed: int = 0
) -> Path:
    """Write an ESM-2 checkpoint of random weights. A head's width must be a multiple of 4."""
    rng = np.random.default_rng(seed)
    weights = {"embeddings.word_embeddings.weight": rng.normal(size=(33, width))}

    def linear(name: str, inputs: int, outputs: int) -> None:
        weights[f"encoder.{name}.weight"] = rng.normal(0, inputs**-0.5, (outputs, inputs))
        weights[f"encoder.{name}.bias"] = rng.normal(0, 0.1, outputs)

    def norm(name: str) -> None:
        weights[f"encoder.{name}.weight"] = rng.normal(1, 0.1, width)
        weights[f"encoder.{name}.bias"] = rng.normal(0, 0.1, width)

    for layer in range(layers):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            linear(f"layer.{layer}.attention.{name}", width, width)
        linear(f"layer.{layer}.intermediate.dense", width, 4 * width)
        linear(f"layer.{layer}.output.dense", 4 * width, width)
        norm(f"layer.{layer}.attention.LayerNorm")
        norm(f"layer.{layer}.LayerNorm")
    norm("emb_layer_norm_after")

    config = {
        "model_type": "esm",
        "position_embedding_type": "rotary",
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_attention_heads": heads,
        "num_hidden_layers": layers,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    stored = {f"esm.{name}": values.astype(np.float32) for name, values in weights.items()}
    save_file(stored, folder / "model.safetensors")
    return folder
