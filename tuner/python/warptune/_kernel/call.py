"""Checks the arguments of one call against the kernel's declarations."""

import copy
import ctypes
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from warptune._arrays import ArrayView, common_device, read_array
from warptune._kernel.declaration import FP8_TYPES, Declaration, element_bytes, is_integer
from warptune._kernel.definition import Definition
from warptune._kernel.scalars import Scalar, read_scalar
from warptune._native import SCALAR_COUNT, Argument

_FP8_DTYPES = {"float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}


def _element_type(array: ArrayView, declaration: Declaration) -> str:
    """Returns the type under which the array is passed and compared."""
    own, declared = array.element_type, declaration.type
    dtype = str(getattr(array.owner, "dtype", "its element type"))
    if declaration.is_template or declared in FP8_TYPES:
        own = _FP8_DTYPES.get(dtype.rpartition(".")[2], own)
    is_plain = array.item_bytes == element_bytes(own) and not (own == "u8" and "float" in dtype)
    if declaration.is_template and not is_plain:
        raise TypeError(f"{dtype} cannot stand for {declaration.label}; name that type in `derived`")
    if declared is None or own == declared:
        return own
    if array.item_bytes != element_bytes(own) and own == "u8":
        return own  # The array holds structs.
    is_narrow_float = not is_integer(declared) and element_bytes(declared) <= 2
    if is_integer(own) and is_narrow_float and element_bytes(own) == element_bytes(declared):
        return declared  # NumPy has no bfloat16 and no 8-bit floats, so people pass the bits.
    differs_in_sign = is_integer(own) and is_integer(declared) and own[1:] == declared[1:]
    if differs_in_sign or declaration.components > 1 or declared in ("i8", "u8"):
        return own
    raise TypeError(f"the array holds {own}, but the kernel takes {declaration.declared or declared}")


def _checked_array(value: object, declaration: Declaration, stream: int | None) -> ArrayView:
    array = read_array(value, stream)
    if array is None:
        raise TypeError(f"expected an array, not {type(value).__name__}")
    if array.has_negative_strides:
        raise ValueError("the array has a negative stride; pass a contiguous copy")
    if not array.is_dense and not declaration.is_strided:
        raise ValueError(
            "the array is not contiguous; pass a contiguous copy, "
            f"or strided=['{declaration.name}'] if the kernel handles its strides"
        )
    if array.read_only and declaration.is_written:
        raise ValueError(
            f"the array is read-only; if the kernel only reads it, give inputs=['{declaration.name}']"
        )
    element_type = _element_type(array, declaration)
    return array._replace(element_type=element_type, elements=array.span_bytes // element_bytes(element_type))


def array_argument(name: str, array: ArrayView) -> Argument:
    return Argument(name.encode(), array.address, array.element_type.encode(), array.elements)


class Call:
    """The arguments of one call. Raises TypeError, ValueError or OverflowError, with the argument's name."""

    def __init__(
        self,
        definition: Definition,
        positional: Sequence[object],
        keywords: Mapping[str, Any],
        stream: int | None = None,
    ) -> None:
        self.definition = definition
        self.values = definition.bind(positional, keywords)
        self.arrays: dict[str, ArrayView] = {}
        self.scalars: dict[str, Scalar] = {}
        self.labels = {name: str(keywords[name]) for name in definition.labels if name in keywords}
        self.dimensions = {
            name: operator.index(keywords[name]) for name in definition.dimensions if name in keywords
        }
        # Arrays come first, because they decide the type of a scalar that shares a template parameter.
        for declaration in sorted(definition.declarations, key=lambda each: not each.is_array):
            try:
                self._read(declaration, stream)
            except (TypeError, ValueError, OverflowError) as error:
                kind = next(
                    each for each in (TypeError, ValueError, OverflowError) if isinstance(error, each)
                )
                raise kind(f"argument '{declaration.name}' of {definition.name}: {error}") from None
        self.labels = definition.labels | self.labels
        self.dimensions = definition.dimensions | self.dimensions
        self._refuse_overlaps()

    def _read(self, declaration: Declaration, stream: int | None) -> None:
        name, label = declaration.name, declaration.label
        value = self.values.get(name)
        if value is None and (declaration.is_array or declaration.is_optional):
            return
        if declaration.role in ("tensor_map", "texture"):
            raise TypeError(f"the spec makes this {declaration.role.replace('_', ' ')}, so pass None")
        if declaration.is_array:
            array = self.arrays[name] = _checked_array(value, declaration, stream)
            element_type = array.element_type
            if declaration.dimension:
                self.dimensions.setdefault(declaration.dimension, array.elements)
        else:
            view = read_array(value, stream)
            if view is not None and not (view.on_host and hasattr(getattr(value, "dtype", None), "names")):
                raise TypeError(
                    "expected a scalar, not an array; for a tensor of one element, pass its item()"
                )
            known_type = declaration.type or self.labels.get(label or "")
            scalar = self.scalars[name] = read_scalar(value, declaration, known_type)
            element_type = scalar.type
            if declaration.dimension:
                self.dimensions[declaration.dimension] = int(scalar.number or 0)
        if label and self.labels.setdefault(label, element_type) != element_type:
            raise TypeError(
                f"it holds {element_type}, but another argument makes {label} {self.labels[label]}"
            )

    def _refuse_overlaps(self) -> None:
        spans = {name: (each.address, each.address + each.span_bytes) for name, each in self.arrays.items()}
        for written in self.written():
            begin, end = spans[written.name]
            for name, (other_begin, other_end) in spans.items():
                if name != written.name and max(begin, other_begin) < min(end, other_end):
                    raise ValueError(
                        f"{self.definition.name} writes '{written.name}', which overlaps '{name}'. "
                        "Candidates are verified on separate arrays, so pass a copy of one of them"
                    )

    def written(self) -> list[Declaration]:
        return [each for each in self.definition.declarations if each.is_written and each.name in self.arrays]

    @property
    def device(self) -> int | None:
        return common_device(self.arrays.values())

    @property
    def on_host(self) -> bool:
        return all(array.on_host for array in self.arrays.values())

    def without_data(self) -> "Call":
        """Returns a copy that describes the arguments, but does not keep the caller's arrays alive."""
        described = copy.copy(self)
        described.values = {}
        described.arrays = {name: array._replace(owner=None) for name, array in self.arrays.items()}
        return described

    def c_arguments(self) -> list[Argument]:
        arguments = [array_argument(name, array) for name, array in self.arrays.items()]
        for name, scalar in self.scalars.items():
            # The cast keeps the buffer alive as long as the argument.
            data = ctypes.cast(ctypes.create_string_buffer(scalar.data), ctypes.c_void_p)
            arguments.append(Argument(name.encode(), data, scalar.type.encode(), SCALAR_COUNT))
        return arguments
