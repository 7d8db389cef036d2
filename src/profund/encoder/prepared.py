"""An encoder by name: downloaded once, and converted once for ONNX Runtime."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from profund.arrays import Array
from profund.encoder.checkpoint import WEIGHTS, download, read_checkpoint
from profund.errors import DataError
from profund.files.archive import Format
from profund.files.streams import FilePath, atomic_output
from profund.folders import cache_folder, make_private

SIZES = {
    "8M": "facebook/esm2_t6_8M_UR50D",
    "35M": "facebook/esm2_t12_35M_UR50D",
    "150M": "facebook/esm2_t30_150M_UR50D",
    "650M": "facebook/esm2_t33_650M_UR50D",
}
DEFAULT_ENCODER = SIZES["35M"]


@dataclass(frozen=True)
class Encoder:
    name: str
    """A repository on the hub, or a folder."""
    checksum: str
    width: int
    heads: int
    stages: tuple[Array, ...]
    """The bytes of `graph.build_stages`."""


_FORMAT = Format("encoder", 1, [Encoder])


def load_encoder(name: FilePath = DEFAULT_ENCODER) -> Encoder:
    """`name` is one of SIZES, a repository on the Hugging Face hub, or a folder."""
    name = identity = _resolve(str(name))
    if (weights := Path(name, WEIGHTS)).exists():
        identity += f" {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    digest = hashlib.sha256(f"{_FORMAT.version} {identity}".encode()).hexdigest()
    path = cache_folder("encoders", f"{digest[:16]}.int8")
    with suppress(DataError):
        return _FORMAT.read(path)

    from profund.encoder.graph import build_stages

    checkpoint = read_checkpoint(weights_folder(name))
    try:
        stages = tuple(np.frombuffer(stage, np.uint8) for stage in build_stages(checkpoint))
    except KeyError as error:
        raise DataError(f"the encoder {name} lacks the weights {error}") from error
    encoder = Encoder(name, checkpoint.checksum(), checkpoint.width, checkpoint.heads, stages)
    with suppress(DataError, OSError):
        make_private(path.parent)
        with atomic_output(path) as stream:
            _FORMAT.write(stream, encoder, compress=False)
    return encoder


def weights_folder(name: str) -> Path:
    if Path(name).is_absolute():
        return Path(name)
    manual = cache_folder("encoders", Path(name).name)
    return manual if (manual / WEIGHTS).exists() else download(name, manual)


def _resolve(name: str) -> str:
    for size, repository in SIZES.items():
        if name.upper() == size or name == repository:
            return repository
    if Path(name).is_dir():
        return str(Path(name).resolve())
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        return name
    if f"facebook/{name}" in SIZES.values():
        return f"facebook/{name}"
    raise DataError(f"the encoder {name} is neither a folder nor a size ({', '.join(SIZES)})")
