"""The custom op that stands for a call of a Kernel in torch.compile. Importing this module registers it."""

from collections.abc import Sequence
from typing import Any

import torch

from warptune._kernel.kernel import KERNELS


def _launch(
    kernel: str,
    layout: str,
    written: Sequence[Any],
    read: Sequence[Any],
    integers: Sequence[int],
    floats: Sequence[float],
) -> None:
    """`layout` has a letter for each argument, which tells the list that it is in."""
    lists = {"w": iter(written), "r": iter(read), "i": iter(integers), "f": iter(floats)}
    constants = {"N": None, "T": True, "F": False}
    KERNELS[kernel](*[next(lists[letter]) if letter in lists else constants[letter] for letter in layout])


torch.library.define(
    "warptune::launch",
    "(str kernel, str layout, Tensor(a!)[] written, Tensor[] read, SymInt[] integers, float[] floats) -> ()",
)
torch.library.impl("warptune::launch", "CompositeExplicitAutograd", _launch)
torch.library.register_fake("warptune::launch", lambda *arguments: None)


def trace(kernel: str, is_written: Sequence[bool], arguments: Sequence[object]) -> None:
    lists: dict[str, list[Any]] = {"w": [], "r": [], "i": [], "f": []}
    layout = ""
    for position, value in enumerate(arguments):
        if value is None or isinstance(value, bool):
            layout += "N" if value is None else "T" if value else "F"
            continue
        if isinstance(value, torch.Tensor):
            letter = "w" if is_written[position] else "r"
        elif isinstance(value, (int, torch.SymInt)):
            letter = "i"
        elif isinstance(value, (float, torch.SymFloat)):
            letter = "f"
        else:
            raise TypeError("inside torch.compile, a Kernel takes only tensors, numbers and None")
        layout += letter
        lists[letter].append(value)
    torch.ops.warptune.launch(kernel, layout, lists["w"], lists["r"], lists["i"], lists["f"])
