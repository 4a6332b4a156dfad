"""How a Kernel reads its signature and the arguments of a call."""

import ctypes

import numpy as np
import pytest
from scale_kernel import SOURCE, arguments, scale

import warptune


class Affine(ctypes.Structure):
    _fields_ = (("factor", ctypes.c_float), ("offset", ctypes.c_double))


def one_block(source, reference, **keywords):
    return warptune.Kernel(source, grid=1, block=32, reference=reference, **keywords)


@pytest.mark.parametrize(
    "affine",
    [
        Affine(2, 5),
        bytes(Affine(2, 5)),
        np.array((2, 5), np.dtype([("factor", "f4"), ("offset", "f8")], align=True)),
        np.array([(2, 5)], np.dtype([("factor", "f4"), ("offset", "f8")], align=True))[0],
    ],
)
def test_structs_vectors_flags_and_null_pointers_reach_the_kernel(affine):
    source = """struct Affine { float factor; double offset; };
    __global__ void mixed(float* y, const float* bias, Affine a, int2 pair, bool negate,
                          long long shift, size_t seed) {
      const float value = threadIdx.x * a.factor + a.offset + pair.x * pair.y + shift + seed % 7;
      y[threadIdx.x] = (negate ? -value : value) + (bias ? bias[0] : 0);
    }"""
    seed = 2**64 - 2
    kernel = one_block(source, lambda *_: -(np.arange(32) * 2 + 5 + 12 - 9 + seed % 7))
    result = kernel.tune(np.zeros(32, np.float32), None, affine, (3, 4), True, np.int64(-9), seed)
    assert result.max_error == 0 and result.size.startswith("shift=1,seed=")


def test_several_outputs_come_in_order_and_inputs_and_scratch_are_not_compared():
    source = """namespace a { __global__ void other() {}
    __global__ void split(int* low, int* x, int* temporary, int* high, int len) {
      temporary[threadIdx.x] = 7;
      low[threadIdx.x] = x[threadIdx.x] % len;
      high[threadIdx.x] = x[threadIdx.x] / len;
    } }"""
    with pytest.raises(warptune.Error, match="several kernels"):
        one_block(source, None)
    kernel = one_block(
        source, lambda low, x, t, high, n: (x % n, x // n), name="split", inputs="x", scratch=["temporary"]
    )
    low, temporary, high = (np.zeros(32, np.int32) for _ in range(3))
    x = np.arange(32, dtype=np.int32)
    x.flags.writeable = False
    assert kernel.tune(low, x, temporary, high=high, len=5).size == "len=5"


def test_a_strided_view_is_refused_unless_the_kernel_handles_it():
    source = """__global__ void add(float* y, const float* x, int y_step, int x_step) {
      y[threadIdx.x * y_step] += x[threadIdx.x * x_step];
    }"""
    y, x = np.ones((32, 3), np.float32)[:, 1], np.arange(64, dtype=np.float32)[::2]
    with pytest.raises(ValueError, match="argument 'x'.*not contiguous"):
        one_block(source, None, strided="y").tune(y, x, 3, 2)
    kernel = one_block(source, lambda y, x, *_: y + x, strided=["y", "x"], dimensions=[])
    assert kernel.tune(y, x, 3, 2).max_error == 0


def test_an_expression_may_use_an_argument_that_is_zero():
    source = "__global__ void fill(int* y, int first, int last) { y[first + blockIdx.x] = 1; }"
    kernel = warptune.Kernel(source, grid="last - first", block=1, reference=lambda y, a, b: y[a:b].fill(1))
    assert kernel.tune(np.zeros(9, np.int32), 0, 4).size == "last=4"
    assert kernel.tune(np.zeros(9, np.int32), 2, 4).size == "first=2,last=4"


def test_the_keys_of_a_spec_apply():
    source = """__constant__ float table[2];
    __global__ void first(float* y, float* between) { between[threadIdx.x] = table[0] * SIGN; }
    __global__ void second(float* y, float* between) {
      y[threadIdx.x] = between[threadIdx.x] + table[1] + 0.25f;
    }"""
    kernel = warptune.Kernel(
        source,
        name="first",
        labels={"sign": ["plus", "minus"]},
        defines={"SIGN": "1 if sign == 'plus' else -1"},
        arguments={
            "between": {"role": "scratch", "count": 32},
            "table": {"role": "input", "count": 2, "symbol": "table"},
        },
        launches=[
            {"kernel": name, "grid": 1, "block": 32, "arguments": ["y", "between"]}
            for name in ("first", "second")
        ],
        tolerance={"absolute": 0.3},
        reference=lambda y, table: np.full(32, table[1] - table[0]),
    )
    result = kernel.tune(np.zeros(32, np.float32), table=np.float32([2, 7]), sign="minus")
    assert (result.size, result.max_error) == ("sign=minus", 0.25)


def test_an_empty_batch_launches_nothing_and_cannot_be_tuned():
    kernel, (y, x, _, factor) = scale(), arguments()
    assert kernel(*arguments(0)) is None and kernel(y, x, 0, factor) is None and kernel.result is None
    assert scale(grid=lambda n: n)(y, x, 0, factor) is None
    with pytest.raises(ValueError, match="empty batch"):
        kernel.tune(*arguments(0))


Y, X, N, FACTOR = arguments()


@pytest.mark.parametrize(
    ("given", "error", "cause"),
    [
        ((Y, X, N), TypeError, r"\(y, x, n, factor\), but 'factor' is missing"),
        ((Y, X, N, FACTOR, 1), TypeError, "5 were given"),
        ((Y, X.astype(np.float64), N, FACTOR), TypeError, "'x'.*f64.*makes T f32"),
        ((Y, X, 2.5, FACTOR), TypeError, "'n'.*an integer"),
        ((Y, X, 2**31, FACTOR), OverflowError, "'n'.*does not fit in i32"),
        ((Y, X, X, FACTOR), TypeError, "'n'.*an integer"),
        ((Y, [1.0], N, FACTOR), TypeError, "'x'.*an array, not list"),
        ((Y, Y, N, FACTOR), ValueError, "writes 'y', which overlaps 'x'"),
        ((Y[:500], Y[499:], 500, FACTOR), ValueError, "overlaps"),
        ((Y, X[::-1], N, FACTOR), ValueError, "'x'.*negative stride"),
        ((np.broadcast_to(Y, N), X, N, FACTOR), ValueError, "'y'.*read-only"),
        ((Y.astype(np.complex64), X, N, FACTOR), TypeError, "complex64 cannot stand for T"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(given, error, cause):
    with pytest.raises(error, match=cause):
        scale().tune(*given)


def test_a_fixed_type_and_a_call_on_the_host_are_refused():
    with pytest.raises(TypeError, match="'y'.*holds f64, but the kernel takes float"):
        one_block("__global__ void k(float* y) {}", None).tune(np.zeros(32))
    with pytest.raises(TypeError, match="'y' is in host memory"):
        scale()(*arguments())


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"inputs": ["z"]}, TypeError, "unknown name 'z'"),
        ({"dimensions": ["m"]}, TypeError, "unknown name 'm'"),
        ({"grid": None}, TypeError, "needs a `grid`"),
        ({"on_miss": "sometimes"}, ValueError, "tune, never, raise"),
        ({"budget": 0}, ValueError, "above zero"),
        ({"source": "absent.cu"}, warptune.Error, "absent.cu"),
        ({"source": SOURCE.replace("typename T", "typename T, int U")}, TypeError, "template parameter U"),
        ({"paramters": {}}, warptune.Error, "did you mean 'parameters'"),
        ({"grid": "ceil_div(m, 64)"}, warptune.Error, "unknown name 'm'"),
    ],
)
def test_a_wrong_keyword_is_refused(changes, error, cause):
    with pytest.raises(error, match=cause):
        scale(**changes).tune(*arguments())
