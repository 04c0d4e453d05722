"""JAX, where it is installed."""

import os

import pytest
import visum
from python_support import SMALL, assert_same, picture

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_an_array_in_gives_an_array_out(platform, request):
    if platform == "gpu":
        request.getfixturevalue("real_gpu")
    device, array = jax.devices(platform)[0], picture(30, 40, 3)
    result = visum.nlmeans(jax.device_put(array, device) + 1, **SMALL)
    assert isinstance(result, jax.Array)
    assert result.devices() == {device}
    assert_same(result, visum.nlmeans(array + 1, **SMALL))
    assert float(visum.estimate_noise(result)) == pytest.approx(
        visum.estimate_noise(result.__array__())
    )
