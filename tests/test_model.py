import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import profund
from profund.errors import DataError
from profund.model import builtin_path


def trained(toy, method="combined", folds=0):
    return profund.train(toy.sequences, toy.labels, method=method, folds=folds, **toy.tools)


def test_training_twice_gives_the_same_file_of_plain_data(toy, tmp_path):
    trained(toy).save(tmp_path / "a")
    replace(trained(toy), name="other").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    with np.load(tmp_path / "a", allow_pickle=False) as archive:
        manifest = json.loads(archive["manifest.json"])
        assert all(archive[name].dtype.kind in "biuf" for name in archive if name.isdecimal())
    assert (manifest["format"], manifest["version"]) == ("profund model", 2)


def test_a_loaded_model_is_named_after_its_file_and_keeps_its_figure(toy, tmp_path):
    model = trained(toy, "nearest", folds=3)
    model.save(tmp_path / "my.enzymes.model")
    loaded = profund.load_model(tmp_path / "my.enzymes.model")
    assert (loaded.name, loaded.evaluation, loaded.calibrated) == ("my.enzymes", None, False)
    assert loaded.validation == model.evaluation.summary()
    assert (loaded.method, loaded.recipe) == (model.method, model.recipe)


def test_a_built_in_name_finds_the_bundled_file(toy, tmp_path, monkeypatch):
    monkeypatch.setattr("profund.model.BUNDLED", tmp_path)
    trained(toy, "hamming").save(builtin_path("yeast"))
    assert repr(profund.load_model("yeast")) == "<Model 'yeast': hamming, 3 classes>"


def test_a_coupling_matrix_of_the_users_own_is_saved(toy, tmp_path, rng):
    coupling = rng.random((20, 20))
    model = trained(toy, profund.Method("covariant", lag=2, coupling=coupling + coupling.T))
    model.save(tmp_path / "model")
    loaded = profund.predict(toy.new, tmp_path / "model", **toy.tools)
    assert loaded == profund.predict(toy.new, model, **toy.tools)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"type": "CentroidPredictor"', '"type": "Path"'),
        ('"name": "hamming"', '"name": "forest"'),
        ('"names": ["kinase", ', '"names": ['),
        ('"recipe"', '"recipes"'),
    ],
)
def test_a_manifest_that_does_not_fit_is_damage(toy, tmp_path, old, new):
    trained(toy, "hamming").save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(old.encode(), new.encode()))
    with pytest.raises(DataError, match="damaged"):
        profund.load_model(tmp_path / "bad")
