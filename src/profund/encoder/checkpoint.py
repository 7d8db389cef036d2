"""Finding and reading the published weights of an ESM-2 model."""

import hashlib
import json
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from profund.arrays import Floats
from profund.errors import DataError

CONFIG, WEIGHTS = "config.json", "model.safetensors"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    width: int
    heads: int
    layers: int
    weights: Mapping[str, Floats]

    def __post_init__(self) -> None:
        # Attention takes a head's columns four at a time, and checks no bounds.
        table = self.weights["embeddings.word_embeddings.weight"]
        if self.heads < 1 or self.width % (4 * self.heads) or table.shape[1:] != (self.width,):
            raise ValueError(f"the sizes in {CONFIG} do not fit ESM-2 or these weights")

    def checksum(self) -> str:
        """Depends on the weights alone, so that any copy of a model is the same encoder."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(self.weights[name].data)
        return digest.hexdigest()


def read_checkpoint(folder: Path) -> Checkpoint:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if (config.get("model_type"), config.get("position_embedding_type")) != ("esm", "rotary"):
            raise DataError(f"{folder / CONFIG} does not describe an ESM-2 model")
        stored = {key.removeprefix("esm."): w for key, w in load_file(folder / WEIGHTS).items()}
        weights = {
            name.replace(".gamma", ".weight").replace(".beta", ".bias"): np.asarray(w, np.float32)
            for name, w in stored.items()
            if name.startswith(("encoder.", "embeddings.word")) and "rotary" not in name
        }
        sizes = (config[k] for k in ("hidden_size", "num_attention_heads", "num_hidden_layers"))
        return Checkpoint(*sizes, weights=weights)  # type: ignore[misc]
    except DataError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise DataError(f"cannot read the encoder in {folder}: {error}") from error


def download(repository: str, manual_folder: Path) -> Path:
    """The folder of a model on the Hugging Face hub, fetched unless it is there already."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> Path:
        if isinstance(path := try_to_load_from_cache(repository, name), str):
            return Path(path)
        if name == WEIGHTS:
            logger.info("downloading %s, once", repository)
        return Path(hf_hub_download(repository, name))

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it reports every retry
    try:
        fetch(CONFIG)
        return fetch(WEIGHTS).parent
    except Exception as error:  # the client lets its HTTP library's own errors through
        raise DataError(
            f"cannot download the encoder ({type(error).__name__}): get {CONFIG} and {WEIGHTS} "
            f"from https://huggingface.co/{repository} and put them in {manual_folder}"
        ) from error
