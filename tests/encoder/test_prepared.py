import json
import os
import shutil
import subprocess
import sys

import pytest
import synthetic
from safetensors.numpy import load_file, save_file

from profund.encoder import prepared
from profund.encoder.checkpoint import CONFIG, WEIGHTS
from profund.encoder.prepared import SIZES, load_encoder
from profund.errors import DataError


@pytest.fixture
def folder(encoder_folder, tmp_path):
    return shutil.copytree(encoder_folder, tmp_path / "encoder")


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch):
    monkeypatch.setattr(prepared, "download", lambda *_: pytest.fail("it tried to download"))


def content(encoder):
    return encoder.checksum, [stage.tobytes() for stage in encoder.stages]


def test_an_encoder_is_converted_once_in_private(folder, cache_root, monkeypatch):
    first = load_encoder(folder)
    monkeypatch.setattr(prepared, "read_checkpoint", lambda _: pytest.fail("converted again"))
    assert content(load_encoder(folder)) == content(first)
    assert (cache_root / "encoders").stat().st_mode & 0o077 == 0


def test_the_checksum_follows_the_weights_and_not_the_folder(folder, encoder_folder):
    checksum = load_encoder(encoder_folder).checksum
    assert load_encoder(folder).checksum == checksum
    assert load_encoder(synthetic.tiny_encoder(folder, seed=1)).checksum != checksum


def test_a_damaged_or_unwritable_cache_changes_nothing(folder, cache_root):
    expected = content(load_encoder(folder))
    (converted,) = (cache_root / "encoders").iterdir()
    converted.write_bytes(converted.read_bytes()[:5000])
    assert content(load_encoder(folder)) == expected
    shutil.rmtree(cache_root)
    cache_root.touch()
    assert content(load_encoder(folder)) == expected


@pytest.mark.parametrize("name", ["8m", "esm2_t6_8M_UR50D", SIZES["8M"]])
def test_a_copy_placed_by_hand_needs_no_download(folder, cache_root, name):
    shutil.copytree(folder, cache_root / "encoders" / "esm2_t6_8M_UR50D")
    encoder = load_encoder(name)
    assert (encoder.name, encoder.checksum) == (SIZES["8M"], load_encoder(folder).checksum)


def test_with_no_network_and_no_copy_the_error_says_what_to_put_where(tmp_path, cache_root):
    script = (
        "from profund.encoder.prepared import DataError, load_encoder\n"
        "try: load_encoder()\n"
        "except DataError as error: print(error)"
    )
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.stderr == ""
    (line,) = done.stdout.splitlines()
    assert f"{CONFIG} and {WEIGHTS} from https://huggingface.co/{SIZES['35M']}" in line
    assert line.endswith(str(cache_root / "encoders" / "esm2_t12_35M_UR50D"))


def test_an_unknown_name_lists_the_sizes():
    with pytest.raises(DataError, match=r"neither a folder nor a size \(8M, 35M"):
        load_encoder("huge")


@pytest.mark.parametrize("name", [CONFIG, WEIGHTS])
@pytest.mark.parametrize("damage", [None, b"", b"[1, 2]", b"\x89\xff\xfe junk"])
def test_a_missing_or_damaged_file_is_named(folder, name, damage):
    (folder / name).unlink()
    if damage is not None:
        (folder / name).write_bytes(damage)
    with pytest.raises(DataError, match=str(folder)):
        load_encoder(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bert"}, "not describe an ESM-2"),
        ({"position_embedding_type": "absolute"}, "not describe an ESM-2"),
        ({"num_hidden_layers": 4}, "lacks the weights"),
        ({"hidden_size": 64}, "sizes"),
        ({"num_attention_heads": 16}, "sizes"),
        ({"num_attention_heads": 0}, "sizes"),
    ],
)
def test_a_configuration_that_does_not_fit_is_refused(folder, change, message):
    (folder / CONFIG).write_text(json.dumps(json.loads((folder / CONFIG).read_text()) | change))
    with pytest.raises(DataError, match=message):
        load_encoder(folder)


def test_older_names_of_weights_give_the_same_network(folder, encoder_folder):
    renamed = {
        name.removeprefix("esm.")
        .replace("Norm.weight", "Norm.gamma")
        .replace("Norm.bias", "Norm.beta"): w
        for name, w in load_file(encoder_folder / WEIGHTS).items()
    }
    save_file(renamed, folder / WEIGHTS)
    assert content(load_encoder(folder)) == content(load_encoder(encoder_folder))
