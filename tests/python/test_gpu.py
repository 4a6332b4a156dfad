"""What only a GPU can show. These tests need PyTorch, and some need CuPy, JAX, Numba or SciPy."""

import runpy
import time

import numpy as np
import pytest
from scale_kernel import NOTHING, ROOT, TRAP, WRONG, arguments, command, scale, statuses

import warptune

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@pytest.fixture(autouse=True)
def real_worker(monkeypatch):
    monkeypatch.delenv("WARPTUNE_WORKER")


def tensors(n=1000, dtype=torch.float32):
    return torch.zeros(n, device="cuda", dtype=dtype), torch.rand(n, device="cuda", dtype=dtype) + 1, n, 3.0


@pytest.mark.parametrize("name", ["rmsnorm", "swiglu", "spmv"])
def test_an_example_tunes_and_agrees_with_its_library(name, capfd):
    pytest.importorskip("scipy")
    runpy.run_path(str(ROOT / f"examples/python/{name}.py"), run_name="__main__")
    assert " takes " in capfd.readouterr().out


def test_a_crash_leaves_the_callers_context_alive_and_that_context_is_no_contention():
    kernel, (y, x, n, factor) = scale([NOTHING, WRONG, TRAP]), tensors()
    y.copy_(x * factor)
    result = kernel.tune(y, x, n, factor)
    assert statuses(result) == {0: "ok", NOTHING: "wrong_output", WRONG: "wrong_output", TRAP: "crashed"}
    assert "contended" not in result.caveats and result.reference_us > 0
    for factor in (2.0, 5.0, 7):
        kernel(y, x, n, factor)
        torch.testing.assert_close(y, x * factor)


def test_a_template_follows_16_bit_floats_and_a_misaligned_slice_works():
    source = """template <class T>
    __global__ void twice(T* y, const T* x) { y[threadIdx.x] = 2 * float(x[threadIdx.x]); }"""
    kernel = warptune.Kernel(source, grid=1, block=64, reference=lambda y, x: 2 * x)
    for dtype, label in ((torch.bfloat16, "T=bf16"), (torch.float16, "T=f16")):
        y, x, *_ = tensors(65, dtype)
        kernel(y[1:], x[1:])
        assert kernel.result.size == label and y[0] == 0 and torch.equal(y[1:], 2 * x[1:])


def test_cupy_jax_and_numba_arrays():
    cupy, jax, numba_cuda = (pytest.importorskip(name) for name in ("cupy", "jax", "numba.cuda"))
    y, x, n, factor = arguments()
    from_jax = jax.numpy.asarray(x)
    for name, given, reference in [
        ("cupy", (cupy.asarray(y), cupy.asarray(x)), lambda y, x, n, factor: x * factor),
        ("jax", (cupy.asarray(y), from_jax), lambda y, x, n, factor: x * factor),
        (
            "numba",
            tuple(map(numba_cuda.to_device, (y, x))),
            lambda y, x, n, factor: x.copy_to_host() * factor,
        ),
    ]:
        kernel = scale([WRONG], store_as=name, reference=reference)
        for factor in (3.0, 4.0):
            kernel(*given, n, factor)
            np.testing.assert_allclose(cupy.asarray(given[0]).get(), x * factor, rtol=1e-6)
        assert statuses(kernel.result)[WRONG] == "wrong_output"
    with pytest.raises(ValueError, match="'y'.*read-only"):
        scale()(from_jax, cupy.asarray(x), n, factor)


def test_a_graph_replays_a_call_and_never_tunes():
    kernel, (y, x, n, factor) = scale(), tensors()
    graph = torch.cuda.CUDAGraph()
    with pytest.warns(RuntimeWarning, match="before the capture"), torch.cuda.graph(graph):
        kernel(y, x, n, factor)
    assert kernel.result is None
    kernel(y, x, n, factor)
    tuned = torch.cuda.CUDAGraph()
    with torch.cuda.graph(tuned):
        kernel(y, x, n, factor)
    for each in (graph, tuned):
        x += 1
        each.replay()
        torch.testing.assert_close(y, x * factor)


@pytest.mark.parametrize("options", [{}, {"dynamic": True}, {"mode": "reduce-overhead"}])
def test_torch_compile_takes_a_call_into_one_graph(options):
    kernel = scale()

    def model(x):
        y = torch.empty_like(x)
        kernel(y, x + 1, x.shape[0], 3.0)
        return y - 2

    torch.compiler.reset()
    compiled = torch.compile(model, fullgraph=True, **options)
    for n in (1000, 1000, 1000, 1200):
        x = tensors(n)[1]
        torch.testing.assert_close(compiled(x), (x + 1) * 3 - 2)


def test_an_interrupt_ends_a_long_tuning(monkeypatch):
    from warptune._kernel.progress import Display

    times = []

    def update(self, progress):
        if progress.evaluated > 20:
            times.append(time.monotonic())
            raise KeyboardInterrupt

    monkeypatch.setattr(Display, "update", update)
    kernel = scale(parameters={"DELAY": range(1, 5000), "FAULT": [0]})
    with pytest.raises(KeyboardInterrupt):
        kernel.tune(*tensors())
    print(f"the tuning ended {time.monotonic() - times[0]:.2f} s after the interrupt")
    monkeypatch.setattr(Display, "update", lambda self, progress: None)
    assert len(kernel.tune(*tensors(), max_evals=1).candidates) > 20


def test_a_struct_with_a_texture_and_8_bit_floats_are_tuned_and_called():
    source = """#include <cuda_fp8.h>
    struct Settings { float* out; cudaTextureObject_t image; int w, h; };
    template <class T> __global__ void shade(Settings s, const T* x) {
      const int i = blockIdx.x * s.w + threadIdx.x;
      s.out[i] = tex2D<float>(s.image, threadIdx.x + 0.5f, blockIdx.x + 0.5f) * float(x[i]);
    }"""
    kernel = warptune.Kernel(
        source,
        grid="h",
        block="w",
        arguments={"s.image": {"shape": ["w", "h"]}},
        reference=lambda s, x: s["image"] * x.float(),
    )
    for _ in range(2):
        out, image, x = torch.rand(3, 16, 64, device="cuda").unbind()
        x = x.to(torch.float8_e4m3fn)
        kernel({"out": out, "image": image, "w": 64, "h": 16}, x)
        assert "T=e4m3" in kernel.result.size and torch.equal(out, image * x.float())


def test_a_program_is_recorded_tuned_and_run_again_without_a_size_being_typed(monkeypatch):
    matrices = [torch.rand(shape, device="cuda") for shape in ((4099, 2053), (70001, 65))]

    def run_program():
        transpose = warptune.Launcher("transpose", "type=f32")
        for matrix in matrices * 5:
            out = torch.empty(matrix.shape[::-1], device="cuda")
            transpose.launch(tuple(matrix.shape), {"out": out, "in": matrix})
            assert torch.equal(out, matrix.t())

    with monkeypatch.context() as recording:
        recording.setenv("WARPTUNE_RECORD", "calls.jsonl")
        run_program()
    tuned = command("tune", "--workload", "calls.jsonl", "--budget", "5s")
    print(tuned["workload"])
    assert tuned["workload"]["calls"] == 10 and len(tuned["results"]) == 2
    for result in tuned["results"]:
        assert command("best", "transpose", "--size", result["size"])["match"] == "exact"
    run_program()
