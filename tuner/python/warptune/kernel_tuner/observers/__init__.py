"""Observers add entries to each candidate's result."""

from warptune.kernel_tuner.observers.observer import BenchmarkObserver, OutputObserver, require_supported

__all__ = ["BenchmarkObserver", "OutputObserver", "require_supported"]
