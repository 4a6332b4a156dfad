"""Stands in for CuPy over the mock driver. Its arrays are in host memory, which the CPU device is given."""

import sys
from types import SimpleNamespace

import numpy as np

stream = SimpleNamespace(ptr=0)
cuda = SimpleNamespace(get_current_stream=lambda device=None: stream)


class ndarray(np.ndarray):
    device = SimpleNamespace(id=0)

    @property
    def data(self):
        return SimpleNamespace(ptr=self.__array_interface__["data"][0], device_id=0)


def asarray(value):
    return np.asarray(value).view(ndarray)


zeros_like = np.zeros_like
sys.modules["cupy"] = sys.modules[__name__]
