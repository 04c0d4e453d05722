"""Fixtures for all the Python tests."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("build_support", "cli_support", "files_support", "video_support")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def build_dir():
    """The CMake build under test: $VISUM_BUILD, or that of `make test`."""
    path = Path(os.environ.get("VISUM_BUILD", ROOT / "build/dev"))
    if not (path / "CMakeCache.txt").is_file():
        pytest.fail(f"{path} is no build; run `make test`, or set VISUM_BUILD", pytrace=False)
    return path.resolve()


@pytest.fixture(scope="session")
def data_dir():
    """The public test images, which are not part of the project."""
    if not os.environ.get("VISUM_DATA"):
        pytest.skip("VISUM_DATA is not set")
    return Path(os.environ["VISUM_DATA"]).resolve()


@pytest.fixture(scope="session")
def cli(build_dir):
    """Runs the command line, with `env` added to the environment.

    In the CompletedProcess, stdout is bytes, since it may be an image, and stderr is text.
    """

    def run(*args, input=None, env=None):
        result = subprocess.run(
            [build_dir / "bin/visum", *map(str, args)],
            input=input or b"",
            env=os.environ | (env or {}),
            capture_output=True,
            check=False,
        )
        result.stderr = result.stderr.decode(errors="replace")
        return result

    return run


@pytest.fixture(scope="session")
def cli_has_gpu(cli):
    info = json.loads(cli("info", "--json").stdout)
    if len(info["devices"]) == 1:
        pytest.skip(info["gpu_error"])


@pytest.fixture
def files(cli):
    from files_support import Files

    return Files(cli)


@pytest.fixture
def standin(build_dir):
    """The environment that loads the stand-in driver, with settings such as GPUS=0."""
    if not (build_dir / "standin/libcuda.so.1").exists():
        pytest.skip("this build has no GPU kernels")

    def environment(**settings):
        named = {f"VISUM_STANDIN_{name}": str(value) for name, value in settings.items()}
        return named | {"LD_LIBRARY_PATH": str(build_dir / "standin")}

    return environment


@pytest.fixture(scope="session")
def installed(build_dir, tmp_path_factory):
    """The `prefix` and `lib` folders of an installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", build_dir, "--prefix", folder / "first"], check=True)
    prefix = (folder / "first").rename(folder / "moved")
    return SimpleNamespace(prefix=prefix, lib=next(prefix.rglob("libvisum.a")).parent)
