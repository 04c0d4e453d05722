"""Holds visum's declarations of the driver, and its PTX, against the CUDA toolkit."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from build_support import CXX, ROOT, run

TOOLKIT = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
HEADERS = ["src/cuda/api.h", "tests/support/graph_api.h", "tests/standin/standin.h"]

# Each thread of noise_survey holds a whole block of pixels.
MODULES_WITH_LOCAL_ARRAYS = {"estimate_noise"}

# Launch bounds may trade a few spilled registers for more resident blocks.
MOST_SPILLED_BYTES = 128

# Our struct, the driver's, and our fields' names there.
SIDE = {
    "x": "XInBytes",
    "y": "Y",
    "memory_type": "MemoryType",
    "host": "Host",
    "pointer": "Device",
    "array": "Array",
    "pitch": "Pitch",
}
STRUCTS = {
    ("cu_copy_2d", "CUDA_MEMCPY2D"): {
        **{f"{side}.{ours}": side + name for side in ("src", "dst") for ours, name in SIDE.items()},
        "row_bytes": "WidthInBytes",
        "height": "Height",
    },
    ("cu_launch_attribute", "CUlaunchAttribute"): {
        "id": "id",
        "value": "value.programmaticStreamSerializationAllowed",
    },
    ("cu_launch", "CUlaunchConfig"): {
        **{f"{of}_{axis}": f"{of}Dim{axis.upper()}" for of in ("grid", "block") for axis in "xyz"},
        "shared": "sharedMemBytes",
        "stream": "hStream",
        "attributes": "attrs",
        "attribute_count": "numAttrs",
    },
    ("cu_pool_properties", "CUmemPoolProps"): {
        "allocation_type": "allocType",
        "handle_types": "handleTypes",
        "location_type": "location.type",
        "location_id": "location.id",
    },
    ("cu_pitched_resource", "CUDA_RESOURCE_DESC"): {
        "kind": "resType",
        "pointer": "res.pitch2D.devPtr",
        "format": "res.pitch2D.format",
        "channels": "res.pitch2D.numChannels",
        "width": "res.pitch2D.width",
        "height": "res.pitch2D.height",
        "pitch": "res.pitch2D.pitchInBytes",
    },
    ("cu_sampling", "CUDA_TEXTURE_DESC"): {
        "address_modes": "addressMode",
        "filter": "filterMode",
        "flags": "flags",
    },
}

# With __CUDA_API_VERSION_INTERNAL, cuda.h declares each exported symbol under its own name.
PRELUDE = """
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <type_traits>
#include "support/graph_api.h"

template <class Ours, class Theirs> constexpr bool alike()
{
    using O = std::remove_cv_t<Ours>;
    using T = std::remove_cv_t<Theirs>;
    if constexpr (std::is_same_v<O, T> || std::is_void_v<O>)
        return true;
    else if constexpr (std::is_pointer_v<O> && std::is_pointer_v<T>)
        return alike<std::remove_pointer_t<O>, std::remove_pointer_t<T>>();
    else
        return sizeof(O) == sizeof(T) && !std::is_pointer_v<O> && !std::is_pointer_v<T> &&
               std::is_floating_point_v<O> == std::is_floating_point_v<T>;
}

template <class... Ours, class... Theirs>
constexpr bool same_call(cu_result (*)(Ours...), CUresult (*)(Theirs...))
{
    return (alike<Ours, Theirs>() && ...);
}

#define CHECK(name, suffix, parameters) \\
    static_assert(same_call((cu_result(*) parameters) nullptr, (decltype(&name##suffix)) nullptr));
"""


@pytest.fixture
def compile_against_cuda(tmp_path):
    if not (TOOLKIT / "include/cuda.h").is_file():
        pytest.skip("the CUDA toolkit's cuda.h is not installed")

    def check(*lines, succeeds=True):
        source = tmp_path / "abi.cpp"
        source.write_text(PRELUDE + "\n".join(lines))
        folders = [f"-I{folder}" for folder in (ROOT / "src", ROOT / "tests", TOOLKIT / "include")]
        run(*CXX, "-std=c++17", "-fsyntax-only", "-w", *folders, source, succeeds=succeeds)

    return check


def test_constants(compile_against_cuda):
    text = "".join((ROOT / header).read_text() for header in HEADERS)
    constants = re.findall(r"\bV(CU\w+) = (\d+)", text)
    assert len(constants) > 50
    compile_against_cuda(*(f"static_assert({name} == {value});" for name, value in constants))


def test_structs(compile_against_cuda):
    checks = []
    for (ours, theirs), fields in STRUCTS.items():
        checks.append(f"sizeof({ours}) == sizeof({theirs})")
        for our_field, their_field in fields.items():
            checks.append(f"offsetof({ours}, {our_field}) == offsetof({theirs}, {their_field})")
            checks.append(f"sizeof({ours}().{our_field}) == sizeof({theirs}().{their_field})")
    compile_against_cuda(*(f"static_assert({check});" for check in checks))


def test_functions(compile_against_cuda):
    lists = ["FUNCTIONS", "OPTIONAL_FUNCTIONS", "GRAPH_FUNCTIONS"]
    compile_against_cuda(*(f"VISUM_CU_{name}(CHECK)" for name in lists))


def test_a_missing_suffix_would_be_noticed(compile_against_cuda):
    compile_against_cuda("CHECK(cuMemAlloc, _v2, (cu_pointer *, size_t))")
    compile_against_cuda("CHECK(cuMemAlloc, , (cu_pointer *, size_t))", succeeds=False)


@pytest.fixture
def modules(build_dir):
    """The library's PTX files: not those of tests, nor any that an earlier build left."""
    found = re.findall(r'^EMBED\(\w+, "(.*)"\)', (build_dir / "src/modules.c").read_text(), re.M)
    if not found:
        pytest.skip("this build has no kernels")
    return [Path(path) for path in found]


def test_ptx_is_no_newer_than_the_oldest_driver_that_is_let_in(build_dir, modules):
    listing = (build_dir / "src/modules.c").read_text()
    architecture = re.search(r"visum_ptx_architecture = (\d+)", listing)[1]
    from_clang = "visum_ptx_driver_version = 10000" in listing
    for module in modules:
        text = module.read_text()
        assert re.search(r"^\.target (\w+)", text, re.M)[1] == f"sm_{architecture}", module.name
        if from_clang:
            assert float(re.search(r"^\.version (\S+)", text, re.M)[1]) <= 7.2, module.name


def test_no_kernel_keeps_an_array_in_local_memory(modules):
    """An array lands there, and is slow, when a loop that is not unrolled indexes it."""
    users = {module.stem for module in modules if "__local_depot" in module.read_text()}
    assert users <= MODULES_WITH_LOCAL_ARRAYS


def test_no_kernel_takes_the_extreme_of_three_with_one_negated(modules):
    """For sm_90 and sm_100, NVIDIA's compiler joins the two instructions and loses the sign."""
    for module in modules:
        for kernel in module.read_text().split(".entry "):
            negated = set(re.findall(r"(?:neg\.s|not\.b)\d+\s+(%\w+),", kernel))
            extremes = re.findall(r"m(?:in|ax)\.[su](?:16|32)\s+(%\w+), (\S+), (\S+);", kernel)
            inner = {result for result, *operands in extremes if negated.intersection(operands)}
            assert not any(inner.intersection(operands) for _, *operands in extremes), module.name


@pytest.fixture
def retargeted(build_dir, modules, tmp_path):
    """The modules as a GPU of sm_90 gets them."""
    settings = {
        "LD_LIBRARY_PATH": str(build_dir / "standin"),
        "VISUM_STANDIN_PTX_FOLDER": str(tmp_path),
    }
    run(build_dir / "bin/test_driver_loading", "retargeting", env=settings)
    found = sorted(tmp_path.glob("*.ptx"))
    assert len(found) == len(modules)
    return found


def test_a_kernel_that_may_start_early_reads_nothing_before_it_waits(retargeted):
    for module in retargeted:
        text = module.read_text()
        assert "ld.global.nc" not in text
        assert "//sm_90" not in text
        for kernel in text.split(".entry ")[1:]:
            assert kernel.partition("{")[2].startswith("\ngriddepcontrol.wait;"), kernel[:40]


def test_ptxas_takes_every_kernel_and_spills_little(modules, retargeted, tmp_path):
    ptxas = shutil.which("ptxas") or shutil.which("ptxas", path=TOOLKIT / "bin")
    if not ptxas:
        pytest.skip("ptxas is not installed")

    def assemble(module):
        return run(ptxas, "--gpu-name=sm_90", "--verbose", "-o", tmp_path / module.stem, module)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(assemble, retargeted))
    spills = dict(re.findall(r"properties for (\w+)\s.* (\d+) bytes spill stores", report))
    assert len(spills) >= sum(module.read_text().count(".entry ") for module in modules)
    assert {name: size for name, size in spills.items() if int(size) > MOST_SPILLED_BYTES} == {}


def test_the_driver_gets_the_very_text_that_was_compiled(build_dir, modules, cli, tmp_path):
    if not (build_dir / "standin").is_dir():
        pytest.skip("the build has no kernels")
    frame = tmp_path / "frame.pgm"
    frame.write_bytes(b"P5 16 16 255 " + bytes(range(256)))
    settings = {
        "LD_LIBRARY_PATH": str(build_dir / "standin"),
        "VISUM_STANDIN_PTX_FOLDER": str(tmp_path),
        "VISUM_GPU": "baseline",
    }
    cli("interpolate-frames", frame, frame, "-o", tmp_path / "out.pgm", env=settings)
    given = {path.read_text() for path in tmp_path.glob("*.ptx")}
    assert len(given) > 3
    assert given <= {module.read_text() for module in modules}
