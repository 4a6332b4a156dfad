"""Structs that hold arrays, textures, unusual element types, launch keys and host functions."""

import shutil

import numpy as np
import pytest

import warptune

SOURCE = """
struct Range { float low, high; };
struct Settings { char mode; float* out; Range range; int n; float weights[2]; cudaTextureObject_t table; };
__global__ void apply(Settings settings, const float* in, dim3 size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < settings.n)
    settings.out[i] = in[i] * settings.range.high + settings.weights[1]
        + tex1Dfetch<float>(settings.table, i % 4) + settings.mode + size.y + size.z + WRONG;
}
"""


def settings_for(n=100):
    return {
        "mode": 3,
        "out": np.zeros(n, np.float32),
        "range": np.array((1, 2), [("low", "f4"), ("high", "f4")]),
        "n": n,
        "weights": (5, 6),
        "table": np.arange(4, dtype=np.float32),
    }


def apply_kernel():
    def reference(settings, values, size):
        return values * 2 + 6 + np.resize(settings["table"], settings["n"]) + 3 + 7 + 1

    return warptune.Kernel(
        SOURCE, parameters={"WRONG": [1, 0]}, grid="ceil_div(n, 32)", block=32, reference=reference
    )


def test_a_struct_with_arrays_is_a_dict_and_its_spec_takes_the_same_call():
    kernel, arguments = apply_kernel(), (settings_for(), np.ones(100, np.float32), (1, 7))
    result = kernel.tune(*arguments)
    assert result.config == {"WRONG": 0} and result.size.startswith("mode=3,n=100")
    assert [each.status for each in result.candidates] == ["ok", "wrong_output"]
    again = warptune.Kernel(kernel.spec() | {"parameters": {"WRONG": [0]}})
    settings = settings_for() | {"weights": np.array([5, 6], np.float32).tobytes()}
    assert again.tune(settings, arguments[1], np.array([1, 7, 1], np.uint32).tobytes()).size == result.size


def test_a_struct_with_a_missing_or_unknown_member_is_refused():
    values = np.ones(100, np.float32)
    with pytest.raises(TypeError, match="did you mean 'table'"):
        apply_kernel().tune(settings_for() | {"tabel": 1}, values, 1)
    with pytest.raises(TypeError, match=r"'settings\.mode' is missing"):
        apply_kernel().tune({}, values, 1)
    with pytest.raises(TypeError, match="pass a dict of: mode, out"):
        apply_kernel().tune(bytes(48), values, 1)


def test_a_2d_texture_needs_its_shape():
    source = """__global__ void shift(float* out, cudaTextureObject_t image, int w, int h) {
      out[blockIdx.x * w + threadIdx.x] = tex2D<float>(image, threadIdx.x + 1.5f, blockIdx.x + 0.5f); }"""
    image = np.arange(32, dtype=np.float32).reshape(4, 8)
    keywords = {
        "grid": "h",
        "block": "w",
        "reference": lambda out, image, w, h: np.pad(image[:, 1:], ((0, 0), (0, 1))),
    }
    with pytest.raises(TypeError, match="needs its width and height"):
        warptune.Kernel(source, **keywords).tune(np.zeros_like(image), image, 8, 4)
    kernel = warptune.Kernel(
        source, arguments={"image": {"shape": ["w", "h"], "address": "border"}}, **keywords
    )
    assert kernel.tune(np.zeros_like(image), image, 8, 4).max_error == 0


def test_complex_and_bool_arrays_and_launch_keys():
    source = """__global__ void mask(float2* y, const float2* x, const bool* keep, float2 other) {
      y[threadIdx.x] = keep[threadIdx.x] ? x[threadIdx.x] : other; }"""
    kernel = warptune.Kernel(
        source, grid=1, block=8, carveout=50, reference=lambda y, x, keep, other: np.where(keep, x, other)
    )
    x = np.arange(8, dtype=np.complex64) * 1j
    assert kernel.tune(np.zeros_like(x), x, np.arange(8) % 2 == 0, 1 + 2j).max_error == 0
    assert kernel.spec()["launches"][0]["carveout"] == 50


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="no nvcc")
def test_a_host_function_needs_no_grid():
    # The CPU device's arrays are host memory.
    source = "void fill(float* out, int n, cudaStream_t) { while (n--) out[n] = n; }"
    kernel = warptune.Kernel(
        source, name="fill", reference=lambda out, n: np.arange(n), baselines=["fill"], flops="n"
    )
    result = kernel.tune(np.zeros(9, np.float32), 9)
    assert (
        result.max_error == 0
        and result.tflops > 0
        and [each["name"] for each in result.baselines] == ["fill"]
    )
