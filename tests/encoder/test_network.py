from pathlib import Path

import numpy as np
import pytest
import synthetic
from scipy.special import erf, softmax

from profund.encoder.attention import attend, projection_order, rotations
from profund.encoder.checkpoint import read_checkpoint
from profund.encoder.graph import quantise
from profund.encoder.network import Network
from profund.encoder.prepared import SIZES, load_encoder
from profund.encoder.windows import MAX_TOKENS, windows
from profund.files.fasta import iter_fasta
from profund.proteins import ALPHABET
from profund.workers import Workers


def network_of(name):
    encoder = load_encoder(name)
    stages = [stage.tobytes() for stage in encoder.stages]
    return Network(stages, width=encoder.width, heads=encoder.heads, positions=MAX_TOKENS)


def tokens_of(sequence):
    (window,) = windows(sequence)
    return window.tokens


def cosines(a, b):
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def exact_attention(query, key, value, heads):
    length, size = len(query), query.shape[1] // heads
    q, k, v = (x.reshape(length, heads, size).transpose(1, 0, 2) for x in (query, key, value))
    turns = np.exp(1j * np.outer(np.arange(length), 10000 ** -(np.arange(0, size, 2) / size)))
    q, k = ((x[..., : size // 2] + 1j * x[..., size // 2 :]) * turns for x in (q, k))
    weights = softmax((q @ k.conj().transpose(0, 2, 1)).real / np.sqrt(size), axis=-1)
    return (weights @ v).transpose(1, 0, 2).reshape(length, -1)


def exact_network(checkpoint, tokens):
    def parameters(name):
        return (checkpoint.weights[f"encoder.{name}.{kind}"] for kind in ("weight", "bias"))

    def linear(x, name):
        weight, bias = parameters(name)
        return x @ weight.T + bias

    def norm(x, name):
        weight, bias = parameters(name)
        return (x - x.mean(1, keepdims=True)) / np.sqrt(
            x.var(1, keepdims=True) + 1e-5
        ) * weight + bias

    state = 0.88 * checkpoint.weights["embeddings.word_embeddings.weight"][tokens]
    for name in (f"layer.{layer}" for layer in range(checkpoint.layers)):
        x = norm(state, f"{name}.attention.LayerNorm")
        parts = (linear(x, f"{name}.attention.self.{p}") for p in ("query", "key", "value"))
        state += linear(exact_attention(*parts, checkpoint.heads), f"{name}.attention.output.dense")
        x = linear(norm(state, f"{name}.LayerNorm"), f"{name}.intermediate.dense")
        state += linear(x * (1 + erf(x / np.sqrt(2))) / 2, f"{name}.output.dense")
    return norm(state, "emb_layer_norm_after")


def check_attention(query, key, value, heads):
    length, width = query.shape
    order = projection_order(width, heads)
    projected = np.ascontiguousarray(np.hstack([query[:, order], key[:, order], value]), np.float32)
    found = attend(projected, rotations(length, width, heads), heads)
    expected = exact_attention(query, key, value, heads)
    np.testing.assert_allclose(found, expected, atol=0.003 * np.abs(value).max())


@pytest.mark.parametrize("length", [1, 2, 3, 31, 32, 33, 129, 300])
@pytest.mark.parametrize("size", [16, 24, 32, 64])
def test_attention_matches_floating_point_for_each_size_of_head(rng, length, size):
    check_attention(*rng.normal(0, 2, (3, length, 2 * size)), heads=2)


def test_attention_does_not_overflow_on_the_largest_sums():
    ones = np.ones((MAX_TOKENS, 16))
    check_attention(0 * ones, 0 * ones, ones, heads=1)
    check_attention(30 * ones[:50], 30 * ones[:50], np.arange(50)[:, None] * ones[:50], heads=1)


def test_neighbouring_weights_cannot_saturate_an_int16(rng):
    weight = rng.normal(size=(64, 500)).astype(np.float32)
    weight[:, 0], weight[:, 1] = 0, 1
    quantised, scale = quantise(weight)
    pairs = quantised.astype(int).reshape(32, 2, -1)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -(2**15)
    assert (np.abs(quantised * scale - weight) <= 0.501 * scale).all()


@pytest.mark.parametrize("length", [1, 45, 400])
def test_the_network_matches_floating_point(encoder_folder, rng, length):
    tokens = tokens_of(synthetic.random_protein(rng, length))
    states = network_of(encoder_folder)(tokens)
    assert [state.shape for state in states] == [(length + 2, 32)] * 3
    assert cosines(states[-1], exact_network(read_checkpoint(encoder_folder), tokens)).min() > 0.998


def test_states_do_not_depend_on_order_or_threads(encoder_folder, rng):
    network = network_of(encoder_folder)
    proteins = list(map(tokens_of, synthetic.random_proteins(rng, 20)))
    together = list(Workers(3).map(network, proteins[::-1]))[::-1]
    for tokens, states in zip(proteins, together, strict=True):
        np.testing.assert_array_equal(network(tokens), states)


@pytest.mark.oracle
@pytest.mark.parametrize("size", ["8M", "35M"])
def test_the_real_encoder_matches_transformers(size):
    import torch
    from transformers import AutoTokenizer, EsmModel

    examples = iter_fasta(Path("/usr/share/doc/mmseqs2/example-data/QUERY.fasta.gz"))
    sequences = [protein.sequence for protein in examples]
    sequences = [s[:400] for s in sequences[:10]] + [max(sequences, key=len)[:1022]]
    tokenizer = AutoTokenizer.from_pretrained(SIZES[size])
    reference = EsmModel.from_pretrained(SIZES[size], add_pooling_layer=False).eval()
    assert tokens_of(ALPHABET).tolist() == tokenizer(ALPHABET)["input_ids"]

    network, agreement = network_of(size), []
    for tokens in map(tokens_of, sequences):
        with torch.no_grad():
            expected = reference(torch.tensor(tokens)[None]).last_hidden_state[0].numpy()
        agreement.append(cosines(network(tokens)[-1][1:-1].mean(0), expected[1:-1].mean(0)))
    assert np.mean(agreement) > 0.999
    assert min(agreement) > 0.997
