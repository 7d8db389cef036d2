"""Regions that look alike without being related, and so must found no family."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from profund.arrays import Bools, Floats, Ints
from profund.proteins import ALPHABET


def _scale(values: dict[str, float], default: float) -> Floats:
    return np.array([values.get(letter, default) for letter in ALPHABET], np.float32)


_HYDROPATHY = _scale(  # Kyte and Doolittle 1982
    dict(
        zip(
            "ACDEFGHIKLMNPQRSTVWY",
            (1.8, 2.5, -3.5, -3.5, 2.8, -0.4, -3.2, 4.5, -3.9, 3.8,
             1.9, -3.5, -1.6, -3.5, -4.5, -0.8, -0.7, 4.2, -0.9, -1.3),
            strict=True,
        )
    ),
    0,
)  # fmt: skip
_HELIX, _HELIX_HYDROPATHY = 19, 1.8

# Rough odds of a residue at the two core and the five surface places of a heptad.
_CORE = np.log(
    _scale(
        {
            "L": 3.5,
            "M": 2,
            "I": 1.7,
            "A": 1.2,
            "V": 1.1,
            "Y": 1,
            "N": 0.8,
            "K": 0.7,
            "P": 0.01,
            "G": 0.1,
        },
        0.45,
    )
)
_SURFACE = np.log(
    _scale(
        {"E": 2.7, "Q": 2.3, "K": 2, "R": 1.5, "A": 1.3, "D": 1.1, "N": 1.2, "S": 0.9, "T": 0.7,
         "M": 0.7, "H": 0.7, "L": 0.55, "P": 0.01},
        0.3,
    )
)  # fmt: skip
_COIL, _COIL_LOG_ODDS = 29, 0.36


def membrane_helices(codes: Ints) -> Bools:
    return _in_windows(_HYDROPATHY[codes], _HELIX, _HELIX_HYDROPATHY)


def coiled_coils(codes: Ints) -> Bools:
    coiled = np.zeros(len(codes), bool)
    core, surface = _CORE[codes], _SURFACE[codes]
    for frame in range(7):
        odds = surface.copy()
        for place in (frame, (frame + 3) % 7):
            odds[place::7] = core[place::7]
        coiled |= _in_windows(odds, _COIL, _COIL_LOG_ODDS)
    return coiled


def _in_windows(values: Floats, width: int, least: float) -> Bools:
    """The residues of each window whose mean is high enough."""
    return maximum_filter1d(uniform_filter1d(values, width, mode="constant") >= least, width)
