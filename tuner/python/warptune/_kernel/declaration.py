"""Describes one argument of a kernel."""

from dataclasses import dataclass

ELEMENT_TYPES = ("f32", "f16", "bf16", "f64", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FP8_TYPES = ("e4m3", "e5m2")


def element_bytes(element_type: str) -> int:
    return 1 if element_type in FP8_TYPES else int(element_type.lstrip("bfiu")) // 8


def is_integer(element_type: str) -> bool:
    return element_type[0] in "iu"


@dataclass(frozen=True)
class Declaration:
    name: str
    role: str
    """A role of a spec's argument."""
    type: str | None = None
    """The element type, or None if the value decides it."""
    components: int = 1
    """The number of elements in a vector type such as float4."""
    declared: str = ""
    """The type as the source spells it."""
    label: str | None = None
    """The label that takes the value's element type."""
    is_template: bool = False
    """Whether the kernel computes in the value's element type."""
    dimension: str | None = None
    """The dimension that takes a scalar's value, or an array's length."""
    is_optional: bool = False
    """Whether the spec can make the argument, so that a call may pass None or leave it out."""
    alignment: int = 16
    """A less aligned array is replaced by an aligned copy."""
    is_strided: bool = False
    """Whether the kernel handles an array that is not contiguous."""
    is_texture: bool = False
    """Whether the kernel takes a texture object over the array."""

    @property
    def is_array(self) -> bool:
        return self.role not in ("scalar", "tensor_map", "texture")

    @property
    def is_compared(self) -> bool:
        return self.role in ("output", "inout")

    @property
    def is_written(self) -> bool:
        return self.is_array and self.role != "input"
