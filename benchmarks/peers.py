"""The peers that are Python libraries, as whole processes for `speed.py` to time."""

import sys

from common import THREADS


def pyhmmer_search(profiles: str, proteins: str) -> None:
    import pyhmmer

    amino = pyhmmer.easel.Alphabet.amino()
    with pyhmmer.easel.SequenceFile(proteins, digital=True, alphabet=amino) as file:
        targets = file.read_block()
    with pyhmmer.plan7.HMMFile(profiles) as hmms:
        print(
            sum(map(len, pyhmmer.hmmsearch(hmms, targets, cpus=THREADS, bit_cutoffs="gathering")))
        )


def transformers_embed(proteins: str, output: str) -> None:
    """In fp32, a protein at a time: on a CPU that is as fast as batches. Long ones go in pieces."""
    import numpy as np
    import torch
    from transformers import AutoTokenizer, EsmModel

    from profund import read_proteins
    from profund.encoder.prepared import DEFAULT_ENCODER
    from profund.encoder.windows import windows

    torch.set_num_threads(THREADS)
    model = EsmModel.from_pretrained(DEFAULT_ENCODER, add_pooling_layer=False).eval()
    tokenise = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    means = []
    with torch.inference_mode():
        for protein in read_proteins(proteins):
            pieces = list(windows(protein.sequence))
            if len(pieces) == 1:
                assert pieces[0].tokens.tolist() == tokenise(protein.sequence).input_ids
            states = [
                model(torch.tensor(w.tokens)[None]).last_hidden_state[0, w.kept] for w in pieces
            ]
            means.append(torch.cat(states).mean(dim=0).numpy())
    np.save(output, means)


if __name__ == "__main__":
    {"pyhmmer": pyhmmer_search, "transformers": transformers_embed}[sys.argv[1]](*sys.argv[2:])
