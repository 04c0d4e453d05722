"""PyTorch, where it is installed."""

import weakref

import pytest
import visum
from python_support import SMALL, assert_same, picture, run_python

torch = pytest.importorskip("torch")

SLOW = 500_000_000  # cycles of a kernel that outlasts a test's host code


class WithoutExchange(torch.Tensor):
    """As tensors were before DLPack's exchange table."""

    __dlpack_c_exchange_api__ = None


@pytest.mark.parametrize("kind", [torch.Tensor, WithoutExchange])
def test_a_tensor_in_gives_a_tensor_out(place, kind):
    array = picture(2, 9, 12, 3)
    tensor = torch.from_numpy(array).to(place).as_subclass(kind)
    expected = visum.nlmeans(array, **SMALL)
    result = visum.nlmeans(tensor, **SMALL)
    assert (type(result), result.device) == (kind, tensor.device)
    assert_same(result.cpu(), expected)
    planar = visum.nlmeans(tensor.permute(0, 3, 1, 2), layout="nchw", **SMALL)
    assert_same(planar.cpu(), expected.transpose(0, 3, 1, 2))
    assert visum.copy(tensor, out=result) is result
    assert torch.equal(result, tensor)
    sigma = visum.estimate_noise(tensor[0])
    assert (sigma.shape, sigma.dtype, sigma.device) == ((), torch.float64, tensor.device)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int64, torch.uint16])
def test_types_and_boolean_masks(place, dtype):
    array = picture(9, 12)
    tensor = torch.from_numpy(array).to(place)
    mean = visum.mean_stddev(tensor.to(dtype), tensor > 70).mean
    assert mean.item() == pytest.approx(array[array > 70].mean(), rel=1e-13)
    assert visum.copy(tensor.to(dtype)).dtype == dtype


def test_images_and_tensors_share_memory(place):
    tensor = torch.arange(12.0, device=place).reshape(3, 4)
    assert torch.from_dlpack(visum.Image(tensor)[1:]).data_ptr() == tensor[1:].data_ptr()
    image = visum.Image(tensor.cpu().numpy()).to(tensor.device)
    assert torch.equal(torch.from_dlpack(visum.copy(image)), tensor)


def test_what_cannot_be_shared_is_named(place):
    tensor = torch.ones(3, 8, 8, device=place)
    with pytest.raises(ValueError, match="layout='chw'"):
        visum.denoise(tensor)
    with pytest.raises(ValueError, match="detach"):
        visum.denoise(tensor[0].clone().requires_grad_())
    with pytest.raises(ValueError, match="resolve_neg"):
        visum.denoise(torch.complex(tensor[0], tensor[0]).conj().imag)
    for odd in (tensor[0].to_sparse(), tensor[0].to("meta"), tensor[0].cfloat(), tensor[0, :0]):
        with pytest.raises((TypeError, ValueError)):
            visum.denoise(odd)
    with pytest.raises(MemoryError):
        visum.copy(tensor[0, 0, 0].expand(1 << 23, 1 << 22))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader_workers(method, tmp_path):
    source = f"""
        import torch, visum
        from python_support import picture
        if __name__ == "__main__":
            tensors = [torch.from_numpy(picture(200, 200, seed=seed)) for seed in range(4)]
            expected = [visum.denoise(tensor) for tensor in tensors]
            loader = torch.utils.data.DataLoader(tensors, batch_size=None, num_workers=2,
                collate_fn=visum.denoise, multiprocessing_context="{method}")
            print([torch.equal(*pair) for pair in zip(loader, expected)])
    """
    assert run_python(source, tmp_path) == "[True, True, True, True]\n"


def test_a_device_moves_a_tensor_there_and_back(real_gpu):
    tensor = torch.from_numpy(picture(30, 40))
    expected = visum.nlmeans(tensor)
    assert torch.equal(visum.nlmeans(tensor, device=torch.device(real_gpu)), expected)
    assert torch.equal(visum.nlmeans(tensor.cuda(), device="cpu"), expected.cuda())


@pytest.fixture
def warm(real_gpu, no_collection):
    """A side stream, and zeros. Loading a kernel may wait, so each has been used once."""
    side, tensor = torch.cuda.Stream(), torch.zeros(10, 10, device=real_gpu)
    with torch.cuda.stream(side):
        torch.cuda._sleep(1)
        visum.mean_stddev(visum.copy(tensor.fill_(0)))
        torch.full_like(tensor, 5).sum()
    torch.cuda.synchronize()
    return side, tensor


@pytest.mark.parametrize("kind", [torch.Tensor, WithoutExchange])
def test_visum_follows_pytorchs_work_with_no_wait(warm, kind):
    side, tensor = warm
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW)
        tensor.fill_(5)
        mean = visum.mean_stddev(tensor.as_subclass(kind)).mean
        assert not side.query()
        assert mean.item() * 100 == 500


def test_pytorch_follows_visums_work_with_no_wait(warm):
    side, tensor = warm
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW)
        total = visum.copy(torch.full_like(tensor, 5), out=tensor).sum()
        assert not side.query()
        assert total.item() == 500


def test_other_streams_are_ordered_both_ways(warm):
    side, tensor = warm
    stream = visum.Stream("cuda")
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW)
        image = visum.copy(visum.Image(tensor.fill_(5)), stream=stream)
    total = torch.from_dlpack(image).sum()
    assert not side.query()
    assert total.item() == 500


def test_an_input_outlives_its_name(warm):
    side, tensor = warm
    source = torch.full_like(tensor, 5)
    alive = weakref.ref(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW)
        mean = visum.mean_stddev(source).mean
    del source
    # These would get its memory, since PyTorch does not know that the side stream uses it.
    others = [torch.full_like(tensor, 9) for _ in range(8)]
    is_held = alive() is not None
    assert not side.query()
    assert is_held
    visum.synchronize()
    assert (alive(), mean.item(), len(others)) == (None, 5, 8)


def test_inputs_that_outrun_the_gpu_take_bounded_memory(warm):
    torch.cuda.reset_peak_memory_stats()
    torch.cuda._sleep(SLOW)
    for _ in range(100):
        visum.mean_stddev(torch.ones(8192, 4096, device="cuda"))
    assert torch.cuda.max_memory_allocated() < 2 << 30


def test_capture_of_first_ever_calls(real_gpu, tmp_path):
    source = """
        import torch, visum
        from python_support import picture
        def steps(image):
            clean = visum.nlmeans_color(visum.denoise(image), h=10)
            planar = visum.nlmeans(clean.permute(2, 0, 1).float(), layout="chw", search=5)
            return [clean, planar, visum.estimate_noise(image), *visum.mean_stddev(clean)]
        static = torch.zeros(60, 80, 3, dtype=torch.uint8, device="cuda")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            results = steps(static)
        for seed in range(3):
            image = torch.from_numpy(picture(60, 80, 3, seed=seed))
            static.copy_(image)
            graph.replay()
            print(all(torch.equal(a.cpu(), b) for a, b in zip(results, steps(image))))
    """
    assert run_python(source, tmp_path) == "True\n" * 3


def test_capture_after_earlier_work(warm):
    side, tensor = warm
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(side):
        visum.mean_stddev(tensor)
    with torch.cuda.graph(graph, stream=side):
        mean = visum.mean_stddev(tensor.fill_(5)).mean
        with pytest.raises(visum.DeviceError, match="captured"):
            visum.copy(tensor, device="cpu")
    graph.replay()
    assert mean.item() * 100 == 500
