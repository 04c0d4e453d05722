"""Fixtures for the tests of the Python package.

With VISUM_TEST_DEVICES=standin, the stand-in driver is on the library path, and only the tests that
use a GPU run. Otherwise those get a real GPU, or are skipped.
"""

import gc
import os

import hypothesis
import pytest
import visum

ON_STANDIN = os.environ.get("VISUM_TEST_DEVICES") == "standin"

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30 if ON_STANDIN else 150
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    def uses_gpu(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return "gpu" in item.fixturenames or parameters.get("device") == "cuda:0"

    if ON_STANDIN:
        items[:] = [i for i in items if uses_gpu(i) and "real_gpu" not in i.fixturenames]


@pytest.fixture(scope="session")
def gpu():
    if len(visum.devices()) == 1:
        assert not ON_STANDIN
        pytest.skip("there is no GPU")
    return "cuda:0"


@pytest.fixture(scope="session")
def real_gpu(gpu):
    """For other libraries, which the stand-in cannot serve."""
    return gpu


@pytest.fixture(scope="session", params=["cpu", "cuda:0"])
def place(request):
    """As `device`, for what the stand-in cannot run."""
    return request.param if request.param == "cpu" else request.getfixturevalue("real_gpu")


@pytest.fixture(scope="session", params=["cpu", "cuda:0"])
def device(request):
    return request.param if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture
def no_collection():
    """For tests that need a kernel to be still running, which a garbage collection may outlast."""
    gc.disable()
    yield
    gc.enable()
