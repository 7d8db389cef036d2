"""Train the heads of the default encoder: `python scripts/build_heads.py DATA`. Needs torch.

Topology is learned from TMbed's data (Bernhofer & Rost 2022, Apache-2.0), in DATA/membrane/tmbed.
Telling natural from shuffled sequences is learned from Swiss-Prot.
"""

import csv
import hashlib
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import swissprot
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch.nn import Conv1d, functional

from profund.arrays import Floats, Ints
from profund.encoder.heads import HEADS_FORMAT, HEADS_PATH, Convolution, Heads, Place, moments
from profund.encoder.prepared import load_encoder
from profund.features.embedding import Embedder
from profund.files.sources import read_proteins
from profund.files.streams import atomic_output, open_text
from profund.workers import Workers

UNKNOWN = -100  # what torch's loss ignores
PLACES = {
    **dict.fromkeys("Hh", Place.HELIX),
    **dict.fromkeys("Bb", Place.STRAND),
    "S": Place.SIGNAL,
    "1": Place.INSIDE,
    "2": Place.OUTSIDE,
}
CHANNELS, TAPS, DILATIONS = 48, 7, (1, 3, 9)
EPOCHS, SOLUBLE_PER_MEMBRANE, PROTEINS_PER_STEP = 10, 1.5, 8
SHUFFLED_PROTEINS, SHUFFLED_LENGTHS = 1500, range(30, 400)


@dataclass(frozen=True)
class Annotated:
    sequence: str
    label: str
    fold: int
    places: Ints


def read_tmbed(data: Path, step: int = 3) -> list[Annotated]:
    """The membrane proteins, and one in `step` of the others."""
    folder = data / "membrane" / "tmbed"
    sequences = {p.id: p.sequence for p in read_proteins(folder / "proteins.faa.gz")}
    with open_text(folder / "labels.tsv") as file:
        labels = {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}
    place = {id: number for number, id in enumerate(sequences)}
    with open_text(folder / "topology.tsv.gz") as file:
        return [
            Annotated(
                sequences[row["id"]],
                labels[row["id"]]["label"],
                int(labels[row["id"]]["partition"]),
                np.array([PLACES.get(letter, UNKNOWN) for letter in row["topology"]]),
            )
            for row in csv.DictReader(file, delimiter="\t")
            if row["blacklisted"] == "0"
            and (labels[row["id"]]["label"] != "non_tm" or place[row["id"]] % step == 0)
        ]


@cache
def embedder() -> Embedder:
    return Embedder(load_encoder())


def states(sequence: str) -> Floats:
    """Kept on disk, at 3 KB a residue."""
    path = swissprot.WORK / "states" / f"{hashlib.md5(sequence.encode()).hexdigest()}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(path) as stream:
            np.save(stream, embedder().states(sequence).astype(np.float16))
    return torch.from_numpy(np.load(path)).float().numpy()


def train_topology(proteins: Sequence[Annotated]) -> tuple[Convolution, ...]:
    torch.manual_seed(0)
    torch.backends.mkldnn.enabled = False  # it would plan afresh for every length
    rng = random.Random(0)
    membrane = [protein for protein in proteins if protein.label != "non_tm"]
    soluble = [protein for protein in proteins if protein.label == "non_tm"]
    sample = np.vstack([np.hstack(list(states(p.sequence))) for p in rng.sample(proteins, 100)])
    centre, scale = sample.mean(axis=0), sample.std(axis=0)

    first, last = Conv1d(len(centre), CHANNELS, 1), Conv1d(CHANNELS, len(Place), 5, padding="same")
    middle = [Conv1d(CHANNELS, CHANNELS, TAPS, padding="same", dilation=d) for d in DILATIONS]
    layers = torch.nn.ModuleList([first, *middle, last])
    per_epoch = int(SOLUBLE_PER_MEMBRANE * len(membrane))
    order = [
        protein
        for _ in range(EPOCHS)
        for chosen in [membrane + rng.sample(soluble, per_epoch)]
        for protein in rng.sample(chosen, len(chosen))
    ]
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=0.1)
    steps = len(order) // PROTEINS_PER_STEP
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps + 1)
    for number, protein in enumerate(order, 1):
        inputs = torch.from_numpy((np.hstack(list(states(protein.sequence))) - centre) / scale)
        hidden = functional.linear(inputs, first.weight[..., 0], first.bias).relu().T
        for layer in middle:
            hidden = hidden + layer(functional.dropout(hidden, 0.3)).relu()
        logits = last(functional.dropout(hidden, 0.3)).T
        loss = functional.cross_entropy(logits, torch.from_numpy(protein.places), reduction="sum")
        (loss / max(len(logits), 300)).backward()
        if number % PROTEINS_PER_STEP == 0:
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    with torch.no_grad():  # the first layer takes over the standardising
        first.weight /= torch.from_numpy(scale)[:, None]
        first.bias -= first.weight[..., 0] @ torch.from_numpy(centre)
        return tuple(
            Convolution(x.weight.detach().numpy(), x.bias.detach().numpy(), x.dilation[0])
            for x in layers
        )


def train_shuffle_detector() -> tuple[Floats, float]:
    rng = random.Random(0)
    # One protein for each length and start, so that well-studied families do not dominate.
    distinct = {
        (len(p.sequence) // 20, p.sequence[1:3]): p.sequence
        for p in read_proteins(swissprot.fasta())
        if len(p.sequence) in SHUFFLED_LENGTHS
    }
    natural = rng.sample(sorted(distinct.values()), SHUFFLED_PROTEINS)
    shuffled = []
    for number, sequence in enumerate(natural):
        kept = number % 2  # a first methionine must not give the answer away
        shuffled.append(sequence[:kept] + "".join(rng.sample(sequence, len(sequence)))[kept:])
    rows = np.array(list(Workers().map(lambda s: moments(states(s)), natural + shuffled)))
    scaler = StandardScaler().fit(rows)
    model = LogisticRegression(C=0.02, max_iter=1000)
    model.fit(scaler.transform(rows), np.repeat([0, 1], len(natural)))
    weights = model.coef_[0] / scaler.scale_
    return weights.astype(np.float32), float(model.intercept_[0] - weights @ scaler.mean_)


def main(data: Path) -> None:
    proteins = read_tmbed(data)
    topology, (weights, bias) = train_topology(proteins), train_shuffle_detector()
    digest = hashlib.sha256(b"".join(x.weights.tobytes() for x in topology) + weights.tobytes())
    heads = Heads(embedder().encoder.checksum, digest.hexdigest(), topology, weights, bias)
    with atomic_output(HEADS_PATH) as stream:
        HEADS_FORMAT.write(stream, heads)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
