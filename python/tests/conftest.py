from functools import cache

import pytest
from tilepool import _native, _plans


@pytest.fixture(autouse=True, scope="session")
def no_default_cache(tmp_path_factory):
    """A file stands where the folder would be made, for subprocesses too."""
    caches = tmp_path_factory.mktemp("caches")
    (caches / "tilepool").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(caches))
        yield


@pytest.fixture
def new_context(monkeypatch):
    """Makes the next call read the environment again, and know no plan or kernel."""

    def forget_plans():
        _plans.forward_plan.cache_clear()
        _plans.backward_plan.cache_clear()

    monkeypatch.setattr(_plans, "_context", cache(_native.open_context))
    forget_plans()
    yield
    forget_plans()


@pytest.fixture
def generic_kernels(new_context, monkeypatch):
    """For a test of Python's part over many problems, which would each wait for a compiler."""
    monkeypatch.setenv("TILEPOOL_NO_COMPILE", "1")


@pytest.fixture(autouse=True)
def operator_only(monkeypatch):
    """The tests' tensors are small, so the policy would otherwise compare PyTorch with itself."""
    monkeypatch.setattr(_native, "decide_for_function", lambda *_: _native.OPERATOR)
