"""Reading arrays through both protocols, and launching on them over the mock driver."""

import ctypes
import gc
import importlib
import os
import struct
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

SOURCE = Path(__file__).parents[2]
BUILD = Path(os.environ.get("WARPTUNE_BUILD_DIR", SOURCE / "build")).resolve()


@pytest.fixture
def arrays(monkeypatch: pytest.MonkeyPatch) -> ModuleType:
    monkeypatch.syspath_prepend(SOURCE / "tuner/python")
    return importlib.import_module("warptune._arrays")


def interface_array(**changes: object) -> SimpleNamespace:
    fields = {"shape": (3, 4), "typestr": "<f4", "data": (4096, False), "version": 3}
    return SimpleNamespace(__cuda_array_interface__=fields | changes)


class DlpackArray:
    """Lays its tensor out by byte offsets, so that it shares no mistake with the product."""

    def __init__(self, dtype=(2, 32, 1), device=(2, 1), strides=None, flags=0, major=1, legacy=False):
        self.device, self.legacy, self.streams, self.deleted = device, legacy, [], 0
        self.deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self.delete)
        self.shape, self.strides = (ctypes.c_int64 * 2)(3, 4), strides and (ctypes.c_int64 * 2)(*strides)
        pointers = [ctypes.addressof(each) if each else 0 for each in (self.shape, self.strides)]
        tensor = struct.pack("=QiiiBBHQQQ", 4096, *device, 2, *dtype, *pointers, 64)
        deleter = ctypes.cast(self.deleter, ctypes.c_void_p).value
        header = struct.pack("=IIQQQ", major, 0, 0, deleter, flags)
        self.managed = ctypes.create_string_buffer(
            tensor + struct.pack("=QQ", 0, deleter) if legacy else header + tensor
        )

    def delete(self, address: int) -> None:
        self.deleted += address == ctypes.addressof(self.managed)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, stream: int | None = None, **later: object) -> object:
        if self.legacy and later:
            raise TypeError("unexpected keyword")
        self.streams.append(stream)
        signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
        name = b"dltensor" if self.legacy else b"dltensor_versioned"
        self.capsule = signature(("PyCapsule_New", ctypes.pythonapi))(self.managed, name, None)
        return self.capsule


@pytest.mark.parametrize("value", [1, 2.5, None, "text", [1.0], b"bytes", DlpackArray])
def test_other_values_are_no_arrays(arrays: ModuleType, value: object) -> None:
    assert arrays.read_array(value) is None


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"element_type": "f32", "strides_bytes": (16, 4), "span_bytes": 48, "is_dense": True}),
        ({"version": 0, "data": (64, True)}, {"address": 64, "read_only": True, "on_host": False}),
        ({"typestr": "|b1"}, {"element_type": "u8", "elements": 12}),
        ({"typestr": "<c16"}, {"element_type": "f64", "elements": 24, "item_bytes": 16}),
        ({"typestr": "|V6", "descr": [("a", "<f4"), ("b", "<i2")]}, {"element_type": "u8", "elements": 72}),
        ({"strides": (32, 4)}, {"is_dense": False, "span_bytes": 80, "has_negative_strides": False}),
        ({"strides": (-16, 4)}, {"is_dense": False, "span_bytes": 16, "has_negative_strides": True}),
        ({"shape": (1, 4), "strides": (-7, 4)}, {"is_dense": True, "has_negative_strides": False}),
        ({"shape": (0, 4), "strides": (0, 0), "data": (0, False)}, {"is_dense": True, "span_bytes": 0}),
        ({"shape": ()}, {"elements": 1, "span_bytes": 4}),
        ({"stream": 1}, {"stream": 0}),
        ({"stream": 2}, {"stream": 2}),
    ],
)
def test_the_cuda_array_interface_is_read(arrays: ModuleType, changes: dict, expected: dict) -> None:
    view = arrays.read_array(interface_array(**changes))
    assert {name: getattr(view, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (interface_array(mask=interface_array()), "mask"),
        (interface_array(version=4), "version 4"),
        (interface_array(typestr=">f4"), "big-endian"),
        (interface_array(typestr="<f16"), "<f16"),
        (interface_array(typestr="|O"), "not supported"),
        (interface_array(typestr="|V8", descr=[("a", [("b", "|O")])]), "field 'b'"),
        (interface_array(strides=(4,)), "strides"),
        (interface_array(shape=(-1,)), "shape"),
        (SimpleNamespace(__cuda_array_interface__={"shape": (1,)}), "lacks 'typestr'"),
        (DlpackArray(device=(10, 0)), "device type 10"),
        (DlpackArray(dtype=(17, 4, 1)), "1 x 4 bits"),
    ],
)
def test_what_a_kernel_cannot_take_is_refused(arrays: ModuleType, array: object, cause: str) -> None:
    with pytest.raises((TypeError, ValueError), match=cause):
        arrays.read_array(array)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"address": 4160, "shape": (3, 4), "device": 1, "read_only": False, "is_dense": True}),
        ({"legacy": True, "strides": (1, 3)}, {"address": 4160, "strides_bytes": (4, 12), "is_dense": False}),
        ({"flags": 1}, {"read_only": True}),
        ({"flags": 2}, {"read_only": True}),
        ({"dtype": (4, 16, 1)}, {"element_type": "bf16"}),
        ({"dtype": (10, 8, 1)}, {"element_type": "u8", "elements": 12}),
        ({"dtype": (6, 8, 1)}, {"element_type": "u8"}),
        ({"dtype": (17, 4, 2)}, {"element_type": "u8", "elements": 12}),
        ({"dtype": (17, 4, 1), "flags": 4}, {"element_type": "u8", "elements": 12}),
        ({"dtype": (5, 64, 1)}, {"element_type": "f32", "elements": 24}),
        ({"dtype": (0, 16, 4), "strides": (4, 1)}, {"element_type": "i16", "elements": 48, "span_bytes": 96}),
        ({"device": (1, 0)}, {"on_host": True, "device": None}),
        ({"device": (13, 0)}, {"on_host": False, "device": None}),
    ],
)
def test_dlpack_is_read(arrays: ModuleType, settings: dict, expected: dict) -> None:
    view = arrays.read_array(DlpackArray(**settings))
    assert {name: getattr(view, name) for name in expected} == expected


@pytest.mark.parametrize("legacy", [False, True])
def test_a_capsule_is_consumed_and_deleted_once_with_its_view(arrays: ModuleType, legacy: bool) -> None:
    array = DlpackArray(legacy=legacy)
    view = arrays.read_array(array)
    gc.collect()
    assert ("used_dltensor" in repr(array.capsule), array.deleted) == (True, 0)
    del view
    assert array.deleted == 1


def test_a_later_dlpack_is_refused_and_still_deleted(arrays: ModuleType) -> None:
    array = DlpackArray(major=2)
    with pytest.raises(ValueError, match="DLPack 2"):
        arrays.read_array(array)
    gc.collect()
    assert array.deleted == 1


def test_the_producer_is_told_the_stream(arrays: ModuleType) -> None:
    on_gpu, on_host = DlpackArray(), DlpackArray(device=(1, 0))
    assert [arrays.read_array(on_gpu, stream).stream for stream in (None, 0, 2, 0x7000)] == [0, 0, 2, 0x7000]
    arrays.read_array(on_host, 0x7000)
    assert (on_gpu.streams, on_host.streams) == ([1, 1, 2, 0x7000], [None])


def test_jax_arrays_are_read_only(arrays: ModuleType, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "jax", SimpleNamespace(Array=DlpackArray))
    assert arrays.read_array(DlpackArray(legacy=True)).read_only


def test_numpy_arrays_are_on_the_host(arrays: ModuleType) -> None:
    numpy = pytest.importorskip("numpy")
    matrix = numpy.zeros((3, 4), "f2")
    view = arrays.read_array(matrix[1:, ::2])
    assert (view.on_host, view.address, view.strides_bytes) == (True, matrix.ctypes.data + 8, (8, 4))
    assert arrays.read_array(numpy.broadcast_to(matrix, (2, 3, 4))).read_only
    assert arrays.read_array(numpy.zeros(2, numpy.dtype("i1,f4", align=True))).elements == 16
    assert arrays.read_array(numpy.float32(1)) is None
    with pytest.raises(ValueError, match="mask"):
        arrays.read_array(numpy.ma.masked_less(matrix, 1))

    foreign = SimpleNamespace(__dlpack__=matrix.T.__dlpack__, __dlpack_device__=matrix.__dlpack_device__)
    assert arrays.read_array(foreign)[:-1] == arrays.read_array(matrix.T)[:-1]


def test_torch_tensors_are_read_or_refused_by_name(arrays: ModuleType) -> None:
    torch = pytest.importorskip("torch")
    tensor = torch.zeros(3, 4, dtype=torch.bfloat16, requires_grad=True)
    view = arrays.read_array(tensor.T)
    assert (view.element_type, view.strides_bytes, view.on_host) == ("bf16", (2, 8), True)
    assert arrays.read_array(torch.zeros(3, dtype=torch.float8_e4m3fn)).element_type == "u8"
    pairs = torch.zeros(3, dtype=torch.complex64)
    assert arrays.read_array(pairs).elements == 6
    for cause, refused in [
        ("conjugate", pairs.conj()),
        ("negative", pairs.conj().imag),
        ("sparse", torch.eye(3).to_sparse()),
        ("meta", torch.zeros(3, device="meta")),
    ]:
        with pytest.raises(ValueError, match=cause):
            arrays.read_array(refused)


def test_streams_of_every_library_give_their_handle(arrays: ModuleType) -> None:
    for stream in [
        7,
        SimpleNamespace(cuda_stream=7),
        SimpleNamespace(ptr=7),
        SimpleNamespace(handle=ctypes.c_void_p(7)),
        SimpleNamespace(__cuda_stream__=lambda: (0, 7)),
    ]:
        assert arrays.stream_handle(stream) == 7
    assert arrays.stream_handle(SimpleNamespace(handle=ctypes.c_void_p())) == 0
    for wrong in ["7", 7.0, True, -1, SimpleNamespace(__cuda_stream__=lambda: (1, 7))]:
        with pytest.raises((TypeError, ValueError)):
            arrays.stream_handle(wrong)


PRELUDE = """
import ctypes, pathlib, sys, types, warptune
from warptune import _arrays
FAR = 1 << 44
def array(address=4096, read_only=False, **more):
    fields = {"shape": (8, 8), "typestr": "<f4", "data": (address, read_only), "version": 3}
    return types.SimpleNamespace(__cuda_array_interface__=fields | more)
launcher = warptune.Launcher("transpose")
def launch(source, result, **keywords):
    try:
        launcher.launch((8, 8), {"in": source, "out": result}, **keywords)
    except (ValueError, warptune.Error) as error:
        print(error)
"""
RunOnMock = Callable[[str], list[str]]


@pytest.fixture
def on_mock(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> RunOnMock:
    """Runs a script over the mock driver, and returns the driver's log followed by the script's output."""
    log = tmp_path / "log"
    log.touch()
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(BUILD / "mock-drivers/cuda13"),
        "PYTHONPATH": str(SOURCE / "tuner/python"),
        "WARPTUNE_PREFIX": str(BUILD),
        "WARPTUNE_DB": "",
        "WARPTUNE_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "launch-cache"),
        "WARPTUNE_MOCK_LOG": str(log),
        "XDG_DATA_HOME": str(tmp_path),
    }

    def run(script: str) -> list[str]:
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return (log.read_text() + done.stdout).splitlines()

    return run


def test_a_launch_runs_on_the_arrays_gpu_or_says_why_not(on_mock: RunOnMock) -> None:
    assert on_mock("""
        launch(array(FAR, read_only=True), array(FAR))
        launch(array(), array(FAR))
        launch(array(), array(), stream=0x9000)
        launch(array(), array(read_only=True))
        launch(array(mask=array()), array())
    """) == [
        "launch on device 1 in 0",
        "the arrays are on different GPUs: [0, 1]",
        "the stream is on GPU 1, but the launch is for GPU 0",
        "argument 'out' of transpose is read-only, but the kernel writes it",
        "argument 'in': the array has a mask, which a kernel would ignore; pass its data and its mask",
    ]


@pytest.mark.parametrize(
    ("arguments", "calls"),
    [
        ("array(stream=7), array(stream=7)", "launch 7"),
        ("array(), array(stream=2)", "launch 2"),
        ("array(), array(), stream=8", "launch 8"),
        ("array(stream=1), array(stream=1), stream=0", "launch 0"),
        ("array(stream=7), array(stream=7), stream=8", "record 7, wait 8, launch 8, record 8, wait 7"),
        ("array(stream=1), array(stream=7)", "record 0, wait 7, launch 7, record 7, wait 0"),
    ],
)
def test_a_launch_is_ordered_with_its_arrays_streams(on_mock: RunOnMock, arguments: str, calls: str) -> None:
    words = map(str.split, on_mock(f"launch({arguments})"))
    assert ", ".join(f"{line[0]} {line[-1]}" for line in words) == calls


def test_a_capture_is_seen_and_never_waits_for_work_outside_it(on_mock: RunOnMock) -> None:
    assert on_mock("""
        _arrays.synchronize(0, 1)
        ctypes.CDLL("libcuda.so.1").cuStreamBeginCapture_v2(ctypes.c_void_p(8), 0)
        print([_arrays.is_capturing(stream) for stream in (0, 7, 8)])
        launch(array(stream=7), array(), stream=8)
    """) == ["synchronize on device 1 in 0", "launch on device 0 in 8", "[False, False, True]"]


def test_a_path_is_a_spec_and_nothing_heavy_is_imported(on_mock: RunOnMock, tmp_path: Path) -> None:
    (tmp_path / "transpose").mkdir()
    (tmp_path / "transpose/k.cu").write_text("__global__ void k() {}")
    (tmp_path / "transpose/spec.json").write_text(
        '{"source": "k.cu", "parameters": {"P": [3]}, "arguments": [], "reference": "none",'
        ' "launches": [{"kernel": "k", "grid": 1, "block": "P", "arguments": []}]}'
    )
    assert on_mock("""
        answer = warptune.Launcher(pathlib.Path("transpose"), db="absent.db").choose((), device=1)
        print(answer.match, answer.config, {"numpy", "torch"} & set(sys.modules))
    """) == ["default {'P': 3} set()"]
