"""Times kernels with a cold L2, by CUDA events or by CUPTI. It shares no code with warptune."""

import random
import statistics
from collections.abc import Callable

import cupy

HELPERS = """
extern "C" __global__ void evict(uint4* zeros, size_t count) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) { uint4 v = zeros[i]; if (v.x | v.y | v.z | v.w) zeros[0].x = 0; }
}
extern "C" __global__ void wait(long long cycles) {
  for (long long t = clock64(); clock64() - t < cycles;) {}
}
"""
Launch = Callable[[], None]


class Stopwatch:
    def __init__(self) -> None:
        self.helpers = cupy.RawModule(code=HELPERS)
        self.zeros = cupy.zeros(3 * cupy.cuda.Device().attributes["L2CacheSize"], cupy.uint8)
        # With more samples queued at once, the GPU would fetch commands in the middle of a sample.
        self.events = [(cupy.cuda.Event(), cupy.cuda.Event()) for _ in range(4)]
        self.evict_kernel = self.helpers.get_function("evict")

    def evict(self) -> None:
        count = self.zeros.size // 16
        self.evict_kernel(((count + 255) // 256,), (256,), (self.zeros, cupy.uint64(count)))

    def events_us(self, launches: list[Launch], rounds: int) -> list[float]:
        """Returns each launch's interquartile mean over interleaved rounds, queued behind a spin kernel."""
        # Each round is shuffled, because the last sample of a batch is about 0.1 µs shorter than the others.
        order = [i for _ in range(rounds) for i in random.sample(range(len(launches)), len(launches))]
        samples: list[list[float]] = [[] for _ in launches]
        for first in range(0, len(order), len(self.events)):
            batch = list(zip(order[first : first + len(self.events)], self.events, strict=False))
            self.helpers.get_function("wait")((1,), (1,), (cupy.int64(800_000),))
            for index, (start, end) in batch:
                self.evict()
                start.record()
                launches[index]()
                end.record()
            cupy.cuda.Device().synchronize()
            for index, (start, end) in batch:
                samples[index].append(cupy.cuda.get_elapsed_time(start, end) * 1e3)
        return [statistics.mean(sorted(each)[rounds // 4 : rounds - rounds // 4]) for each in samples]

    def cupti_us(self, launch: Launch, kernel: str) -> float:
        """Returns the median duration of the kernel alone, from CUPTI through PyTorch's profiler."""
        from torch import profiler

        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
            for _ in range(200):
                self.evict()
                launch()
            cupy.cuda.Device().synchronize()
        return float(statistics.median(each.device_time for each in profile.events() if each.name == kernel))
