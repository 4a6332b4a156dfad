#pragma once

// tex1Dfetch and tex2D. The linear filter has weights of full precision, where a GPU's have eight bits.

#include "language.cuh"

using cudaTextureObject_t = unsigned long long;

namespace warptune_cpu {

inline double texel(const TextureObject& texture, long long x, long long y, int channel) {
  if (x < 0 || x >= texture.width || y < 0 || y >= texture.height) return 0;
  const char* at =
      texture.memory + ((y * texture.pitch + x) * texture.channels + channel) * texture.element_bytes;
  const double scale =
      texture.normalized_values ? (1LL << (8 * texture.element_bytes - (texture.type % 2 == 0))) - 1 : 1;
  switch (texture.type) {
    case 0:
      return *(const signed char*)at / scale;
    case 1:
      return *(const unsigned char*)at / scale;
    case 2:
      return *(const short*)at / scale;
    case 3:
      return *(const unsigned short*)at / scale;
    case 4:
      return *(const int*)at;
    case 5:
      return *(const unsigned*)at;
    default:
      return *(const float*)at;
  }
}

/// As on a GPU, wrapping and mirroring need normalized coordinates, and otherwise clamp.
inline long long addressed(const TextureObject& texture, long long i, long long size) {
  enum { wrap, clamp, mirror, border };
  if (texture.address == border) return i;
  if (texture.address == clamp || !texture.normalized_coordinates) return i < 0 ? 0 : i < size ? i : size - 1;
  const long long folded = (i % (2 * size) + 2 * size) % (2 * size);
  return folded < size ? folded : texture.address == wrap ? folded - size : 2 * size - 1 - folded;
}

inline double sampled(const TextureObject& texture, double x, double y, int channel) {
  if (texture.normalized_coordinates) x *= texture.width, y *= texture.height;
  if (texture.is_linear) x -= 0.5, y -= 0.5;
  const auto left = (long long)__builtin_floor(x), top = (long long)__builtin_floor(y);
  const auto at = [&](int dx, int dy) {
    return texel(texture, addressed(texture, left + dx, texture.width),
                 addressed(texture, top + dy, texture.height), channel);
  };
  if (!texture.is_linear) return at(0, 0);
  const double a = x - left, b = y - top;
  return (1 - b) * ((1 - a) * at(0, 0) + a * at(1, 0)) + b * ((1 - a) * at(0, 1) + a * at(1, 1));
}

template <class T, class Read>
T by_channel(Read read) {
  T value{};
  if constexpr (requires { value.x; }) {
    for (unsigned i = 0; i < sizeof value / sizeof value.x; ++i) (&value.x)[i] = read(i);
  } else {
    value = read(0);
  }
  return value;
}

}  // namespace warptune_cpu

template <class T>
T tex1Dfetch(cudaTextureObject_t texture, int x) {
  return warptune_cpu::by_channel<T>([&](int channel) {
    return warptune_cpu::texel(*(const warptune_cpu::TextureObject*)texture, x, 0, channel);
  });
}

template <class T>
T tex2D(cudaTextureObject_t texture, float x, float y) {
  return warptune_cpu::by_channel<T>([&](int channel) {
    return warptune_cpu::sampled(*(const warptune_cpu::TextureObject*)texture, x, y, channel);
  });
}
