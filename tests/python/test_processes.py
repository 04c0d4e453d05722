"""Threads, forks, and the start and the end of the interpreter."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import visum
from python_support import SMALL, assert_same, picture, run_python


def test_importing_and_cpu_work_leave_the_driver_alone(gpu, tmp_path):
    source = """
        import numpy, pathlib, visum
        def loaded(): return "libcuda" in pathlib.Path("/proc/self/maps").read_text()
        visum.denoise(visum.Image(numpy.zeros((9, 9), "u1")).to("cpu"))
        visum.synchronize()
        print(loaded(), len(visum.devices()) > 1, loaded())
    """
    assert run_python(source, tmp_path) == "False True True\n"


def test_other_threads_run_during_work(tmp_path):
    """With so long a switch interval, the other thread gets the GIL only if it is released."""
    source = """
        import sys, threading, visum
        from python_support import picture
        image, ran, go = picture(300, 300), [], threading.Lock()
        sys.setswitchinterval(1000)
        go.acquire()
        threading.Thread(target=lambda: ran.append(go.acquire())).start()
        out = image.copy()
        go.release()
        for _ in range(200):
            if not ran:
                visum.nlmeans(image, out=out)
        print(ran)
    """
    assert run_python(source, tmp_path) == "[True]\n"


@pytest.mark.parametrize("streams", ["default", "shared", "own"])
def test_threads_get_the_serial_results(device, streams):
    shared, local = visum.Stream(device), threading.local()
    mask = picture(20, 30) > 70
    shared_mask = visum.Image(mask).to(device)

    def work(seed):
        local.stream = getattr(local, "stream", None) or visum.Stream(device)
        stream = {"default": None, "shared": shared, "own": local.stream}[streams]
        array = picture(20, 30, 3, seed=seed)
        image = visum.nlmeans(visum.Image(array).to(device), stream=stream, **SMALL)
        mean = visum.mean_stddev(image, shared_mask, stream=stream).mean
        return visum.nlmeans(array, device=device, **SMALL), mean

    with ThreadPoolExecutor(8) as pool:
        for seed, (result, mean) in enumerate(pool.map(work, range(64))):
            expected = visum.nlmeans(picture(20, 30, 3, seed=seed), **SMALL)
            assert_same(result, expected)
            assert_same(mean, visum.mean_stddev(expected, mask).mean)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(device, method, tmp_path):
    source = f"""
        import functools, multiprocessing, visum
        from python_support import SMALL, picture
        if __name__ == "__main__":
            images = [visum.Image(picture(70, 200, seed=seed)) for seed in range(4)]
            expected = [visum.nlmeans(image, **SMALL).tolist() for image in images]
            work = functools.partial(visum.nlmeans, device="{device}", **SMALL)
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print([image.tolist() for image in pool.map(work, images)] == expected)
    """
    assert run_python(source, tmp_path) == "True\n"


def test_a_fork_after_gpu_use_gets_an_error(gpu, tmp_path):
    source = """
        import os, visum
        from python_support import picture
        array = picture(9, 9)
        image = visum.Image(array).to("cuda")
        visum.copy(array, device="auto")
        if os.fork() == 0:
            for attempt in (lambda: visum.copy(image), lambda: visum.copy(array, device="cuda")):
                try:
                    attempt()
                except visum.DeviceError as error:
                    print("fork" in str(error))
            visum.synchronize()
            print((visum.copy(array, device="auto") == array).all())
        else:
            print(os.wait()[1] == 0 and visum.copy(image).tolist() == array.tolist())
    """
    assert run_python(source, tmp_path) == "True\n" * 4


def test_exit_with_work_queued_is_quiet(gpu, tmp_path):
    source = """
        import atexit
        atexit.register(lambda: print(visum.copy(foreign).shape))
        import visum
        from python_support import picture
        from test_interchange import CudaArray
        image = visum.Image(picture(9, 9)).to("cuda")
        foreign, capsule = CudaArray(image), image.__dlpack__()
        result = visum.nlmeans(foreign, stream=visum.Stream("cuda"))
    """
    assert run_python(source, tmp_path) == "(9, 9)\n"
