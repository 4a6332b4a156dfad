"""Copies arrays with the library that made them, so that a reference gets its own kind of array."""

import sys
from typing import Any

from warptune._arrays import ArrayView


def library_of(value: object) -> str | None:
    """Returns "torch", "cupy", "numpy", "jax" or "numba" for their arrays."""
    for module, name in (("torch", "Tensor"), ("cupy", "ndarray"), ("numpy", "ndarray"), ("jax", "Array")):
        if isinstance(value, getattr(sys.modules.get(module), name, ())):
            return module
    return "numba" if hasattr(value, "copy_to_device") else None


def _as_strided(library: str, value: Any, shape: tuple[int, ...], strides_bytes: tuple[int, ...]) -> Any:
    if library == "torch":
        return value.as_strided(shape, [stride // value.element_size() for stride in strides_bytes])
    return sys.modules[library].lib.stride_tricks.as_strided(value, shape, strides_bytes)


def copy_of(name: str, value: Any, array: ArrayView, *, zeroed: bool = False) -> Any:
    """Returns a new array with the same strides. Whatever lies between its items is copied too."""
    library = library_of(value)
    if library == "jax":
        return value  # Nothing can change it.
    if library == "numba" and array.is_dense:
        copy = sys.modules["numba.cuda"].device_array_like(value)
        copy.copy_to_device(sys.modules["numpy"].zeros(value.shape, value.dtype) if zeroed else value)
        return copy
    if library not in ("torch", "cupy", "numpy"):
        raise TypeError(
            f"argument '{name}' has to be copied, and warptune cannot copy this {type(value).__name__}; "
            "wrap it with torch.from_dlpack or cupy.asarray"
        )
    value = value.detach() if library == "torch" else value
    if not array.is_dense:
        value = _as_strided(library, value, (array.span_bytes // array.item_bytes,), (array.item_bytes,))
    if zeroed:
        copy = sys.modules[library].zeros_like(value)
    else:
        copy = value.clone() if library == "torch" else value.copy()
    return copy if array.is_dense else _as_strided(library, copy, array.shape, array.strides_bytes)


def assign(target: Any, value: Any) -> None:
    """Writes `value`, which may come from another library and have another type or shape, into `target`."""
    library, source = library_of(target), library_of(value)
    if source == "torch":
        value = value.detach()
    if library == "torch":
        torch = sys.modules["torch"]
        value = torch.from_dlpack(value) if source == "jax" else torch.as_tensor(value, device=target.device)
    elif library == "cupy":
        value = sys.modules["cupy"].asarray(value)
    elif source != "numba" or library != "numba":
        to_host = {"torch": "cpu", "cupy": "get", "numba": "copy_to_host"}.get(source or "")
        value = sys.modules["numpy"].asarray(getattr(value, to_host)() if to_host else value)
    counts = [each.numel() if library == "torch" else each.size for each in (value, target)]
    if counts[0] != counts[1]:
        raise ValueError(f"it has the shape {tuple(value.shape)}, but must have {tuple(target.shape)}")
    value = value.reshape(target.shape)
    if library == "numba":
        target.copy_to_device(value if source == "numba" else value.astype(target.dtype, order="C"))
    else:
        (target.detach() if library == "torch" else target)[...] = value
