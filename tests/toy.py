"""A small labelled set on disk, with a library and an encoder, for testing whole jobs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import synthetic

from profund.runtime import Runtime

CLASSES = ("kinase", "protease", "pump")
ONE_THREAD = Runtime(threads=1)


@dataclass(frozen=True)
class Toy:
    """Each class has two families of its own, and each protein one or both of its class's."""

    folder: Path
    encoder: Path
    chains: dict[str, synthetic.Chain]
    labels: dict[str, str]
    new: dict[str, str]
    """Unseen sequences, with ids such as `kinase_0`."""

    @property
    def sequences(self):
        return {id: chain.sequence for id, chain in self.chains.items()}

    @property
    def library(self):
        return self.folder / "segments.faa"

    @property
    def tools(self):
        return {"library": self.library, "encoder": self.encoder, "runtime": ONE_THREAD}


def write_rows(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def make(folder, encoder):
    rng = np.random.default_rng(1)  # not the seed of the `rng` fixture
    families = synthetic.ancestors(rng, 6, 50, 60)

    def member(number):
        own = list(families)[number % 3 :: 3]
        return synthetic.chain(rng, families, [own[:1], own[1:], own][number // 3 % 3], 0.65)

    chains = {f"p{number}": member(number) for number in range(45)}
    labels = {id: CLASSES[number % 3] for number, id in enumerate(chains)}
    new = {f"{CLASSES[number % 3]}_{number}": member(number).sequence for number in range(9)}
    toy = Toy(folder, encoder, chains, labels, new)

    synthetic.write_segments(toy.library, rng, families, identity=0.9)
    synthetic.write_fasta(folder / "proteins.faa", toy.sequences)
    synthetic.write_fasta(folder / "new.faa", new)
    header, splits = ("id", "label", "split"), ["train"] * 30 + ["valid"] * 3 + ["test"] * 12
    write_rows(folder / "labels.tsv", [header[:2], *labels.items()])
    write_rows(folder / "single.tsv", [header, *zip(labels, labels.values(), splits, strict=True)])
    several = [labels[id] + ";twofold" * (len(chain.domains) > 1) for id, chain in chains.items()]
    write_rows(folder / "several.tsv", [header, *zip(labels, several, splits, strict=True)])
    hits = [(id, *domain) for id, chain in chains.items() for domain in chain.domains]
    write_rows(folder / "hits.tsv", [("protein", "family", "start", "end"), *hits])
    return toy
