#include "tuner/worker/worker_kernels.hpp"

#include <algorithm>
#include <bit>

#include "db/base/embedded_file.hpp"

namespace warptune {

std::span<const EmbeddedFile> worker_kernel_sources();

namespace {

int element_bytes(const ArrayView& array) { return static_cast<int>(size_of(array.type)); }

}  // namespace

double ArrayCheck::typical_difference() const {
  return differences == 0 ? 0 : std::bit_cast<double>(difference_log_sum / differences << 44);
}

Program worker_kernels_program(int arch) {
  Program program;
  program.source = worker_kernel_sources()[0].name;
  program.files[program.source] = worker_kernel_sources()[0].text;
  program.kernels = {"fill_floats",      "fill_normal",     "fill_integers",
                     "fill_permutation", "poison_integers", "check_and_reset_guards",
                     "checksum",         "compare",         "flush_l2",
                     "wait_for_host",    "empty_kernel",    "copy_field",
                     "multiply_add"};
  program.arch = arch;
  return program;
}

// A device without an L2 has no memory latency to hide, so it gets one block per SM.
WorkerKernels::WorkerKernels(Device& device, const Gpu& gpu, const Image& image)
    : device_(device),
      module_(device.load(image)),
      max_blocks_(std::int64_t{gpu.sm_count} * (gpu.l2_bytes > 0 ? 32 : 1)) {}

template <class... Arguments>
void WorkerKernels::launch(const char* kernel, std::int64_t items, Arguments... arguments) {
  const std::int64_t threads = items > 32 ? 256 : 32;
  std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
  const std::int64_t blocks = std::clamp<std::int64_t>((items + threads - 1) / threads, 1, max_blocks_);
  device_.launch({module_->function(kernel, 0), kernel, {blocks, 1, 1}, {threads, 1, 1}}, pointers);
}

void WorkerKernels::fill_floats(const ArrayView& array, double low, double high, std::uint64_t seed) {
  launch("fill_floats", array.count, array.address, array.count, element_bytes(array), array.type, low, high,
         seed);
}

void WorkerKernels::fill_normal(const ArrayView& array, double mean, double deviation, std::uint64_t seed) {
  launch("fill_normal", array.count, array.address, array.count, element_bytes(array), array.type, mean,
         deviation, seed);
}

void WorkerKernels::fill_integers(const ArrayView& array, std::uint64_t low, std::uint64_t range,
                                  std::uint64_t seed) {
  launch("fill_integers", array.count, array.address, array.count, element_bytes(array), low, range, seed);
}

void WorkerKernels::fill_permutation(const ArrayView& array, std::uint64_t seed) {
  const int half_bits = (static_cast<int>(std::bit_width(static_cast<std::uint64_t>(array.count))) + 1) / 2;
  launch("fill_permutation", array.count, array.address, array.count, element_bytes(array), half_bits, seed);
}

void WorkerKernels::poison_integers(const ArrayView& array, DevicePointer expected) {
  launch("poison_integers", array.bytes() / 16, array.address, expected, array.bytes());
}

void WorkerKernels::check_and_reset_guards(const ArrayView& array, std::int64_t guard_bytes, unsigned tag,
                                           DevicePointer checks) {
  launch("check_and_reset_guards", 2 * guard_bytes, array.address, array.bytes(), guard_bytes, tag, checks);
}

void WorkerKernels::checksum(const ArrayView& array, DevicePointer checks) {
  launch("checksum", array.bytes() / 16, array.address, array.bytes(), checks);
}

void WorkerKernels::compare(const ArrayView& array, DevicePointer expected, const Comparison& how,
                            DevicePointer checks) {
  launch("compare", array.bytes() / 16, array.address, expected, array.count, element_bytes(array),
         array.type, how, checks);
}

void WorkerKernels::copy_field(DevicePointer to, std::int64_t to_stride, DevicePointer from,
                               std::int64_t from_stride, std::int64_t field_bytes, std::int64_t bytes) {
  launch("copy_field", bytes, to, to_stride, from, from_stride, field_bytes, bytes);
}

void WorkerKernels::flush_l2(DevicePointer zeros, std::int64_t bytes) {
  launch("flush_l2", bytes / 16, zeros, bytes / 16);
}

double WorkerKernels::multiply_add(ElementType type, DevicePointer sink) {
  constexpr int flops_per_round = 2 * 128;
  const int rounds = type == ElementType::F64 ? 8 : 32;
  const std::int64_t threads = max_blocks_ * 256;
  launch("multiply_add", threads, sink, type, rounds);
  return static_cast<double>(threads * rounds * flops_per_round);
}

void WorkerKernels::empty_kernel() { launch("empty_kernel", 1); }

}  // namespace warptune
