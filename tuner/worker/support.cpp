#include "tuner/worker/support.hpp"

#include <algorithm>
#include <bit>

#include "db/base/embedded_file.hpp"

namespace warptune {

std::span<const EmbeddedFile> support_sources();

namespace {

int element_bytes(const ArrayView& array) { return static_cast<int>(size_of(array.type)); }

}  // namespace

Program support_program(int arch) {
  Program program;
  program.source = support_sources()[0].name;
  program.files[program.source] = support_sources()[0].text;
  program.kernels = {"fill_floats", "fill_integers", "fill_permutation", "poison_integers",
                     "tend_guards", "checksum",      "compare",          "evict",
                     "hold",        "nothing"};
  program.arch = arch;
  return program;
}

Support::Support(Device& device, const Gpu& gpu, const Image& image)
    : module_(device.load(image)), max_blocks_(std::int64_t{gpu.sm_count} * (gpu.l2_bytes > 0 ? 32 : 1)) {}

template <class... Arguments>
void Support::launch(const char* kernel, std::int64_t items, Arguments... arguments) {
  const std::int64_t threads = items > 32 ? 256 : 32;
  std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
  const std::int64_t blocks = std::clamp<std::int64_t>((items + threads - 1) / threads, 1, max_blocks_);
  module_->launch(kernel, {blocks, 1, 1}, {threads, 1, 1}, 0, pointers);
}

void Support::fill_floats(const ArrayView& array, double low, double high, std::uint64_t seed) {
  launch("fill_floats", array.count, array.address, array.count, element_bytes(array), array.type, low, high,
         seed);
}

void Support::fill_integers(const ArrayView& array, std::uint64_t low, std::uint64_t range,
                            std::uint64_t seed) {
  launch("fill_integers", array.count, array.address, array.count, element_bytes(array), low, range, seed);
}

void Support::fill_permutation(const ArrayView& array, std::uint64_t seed) {
  const int half_bits = (static_cast<int>(std::bit_width(static_cast<std::uint64_t>(array.count))) + 1) / 2;
  launch("fill_permutation", array.count, array.address, array.count, element_bytes(array), half_bits, seed);
}

void Support::poison_integers(const ArrayView& array, DevicePointer expected) {
  launch("poison_integers", array.bytes() / 16, array.address, expected, array.bytes());
}

void Support::tend_guards(const ArrayView& array, std::int64_t guard_bytes, unsigned tag,
                          DevicePointer findings) {
  launch("tend_guards", 2 * guard_bytes, array.address, array.bytes(), guard_bytes, tag, findings);
}

void Support::checksum(const ArrayView& array, DevicePointer findings) {
  launch("checksum", array.bytes() / 16, array.address, array.bytes(), findings);
}

void Support::compare(const ArrayView& array, DevicePointer expected, double absolute, double relative,
                      DevicePointer findings) {
  launch("compare", array.bytes() / 16, array.address, expected, array.count, element_bytes(array),
         array.type, absolute, relative, findings);
}

void Support::evict(DevicePointer zeros, std::int64_t bytes) {
  launch("evict", bytes / 16, zeros, bytes / 16);
}

void Support::hold(const void* released, unsigned ticket) {
  constexpr std::int64_t about_10_ms = 20'000'000;
  launch("hold", 1, released, ticket, about_10_ms);
}

void Support::nothing() { launch("nothing", 1); }

}  // namespace warptune
