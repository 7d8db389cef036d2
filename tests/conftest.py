import numpy as np
import pytest
import synthetic


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    """Fixtures that outlive a test must stay out of the user's cache too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROFUND_CACHE", str(tmp_path_factory.mktemp("session-cache")))
        patch.delenv("PROFUND_CACHE_GB", raising=False)
        yield


@pytest.fixture(autouse=True)
def cache_root(tmp_path_factory, monkeypatch):
    """Each test's own PROFUND_CACHE, outside its `tmp_path`. It does not exist yet."""
    folder = tmp_path_factory.mktemp("user") / "cache"
    monkeypatch.setenv("PROFUND_CACHE", str(folder))
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    """A tiny ESM-2 checkpoint, which tests must not change."""
    return synthetic.tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session")
def toy(tmp_path_factory, encoder_folder):
    """Labelled proteins with their files, which tests must not change."""
    import toy

    return toy.make(tmp_path_factory.mktemp("toy"), encoder_folder)


@pytest.fixture(scope="session")
def _shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("shared-cache")


@pytest.fixture
def real_encoder(_shared_cache, cache_root, monkeypatch):
    """For tests of the default encoder: one cache for them all, so that it is prepared once."""
    monkeypatch.setenv("PROFUND_CACHE", str(_shared_cache))
