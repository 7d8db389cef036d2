import numpy as np
import pytest
import synthetic

from profund.encoder.windows import CONTEXT, MAX_TOKENS, windows


def test_tokens_are_esms():
    (window,) = windows("MLACX")
    assert window.tokens.tolist() == [0, 20, 4, 5, 23, 24, 2]


@pytest.mark.parametrize("length", [0, 1, 1022, 1023, 1916, 1917, 2874, 2875, 35_000])
def test_windows_fit_and_keep_each_residue_once_with_its_context(rng, length):
    sequence = synthetic.random_protein(rng, length)
    token = {letter: next(windows(letter)).tokens[1] for letter in set(sequence)}
    parts = list(windows(sequence))
    kept = np.concatenate([part.tokens[part.kept] for part in parts])
    assert kept.tolist() == [token[letter] for letter in sequence]
    assert (len(parts) == 1) == (length <= 1022)
    assert max(len(part.tokens) for part in parts) <= MAX_TOKENS
    assert all(part.kept.start - 1 == CONTEXT for part in parts[1:])
    assert all(len(part.tokens) - 1 - part.kept.stop == CONTEXT for part in parts[:-1])
