// For a matrix with a short side, where a square tile would be mostly empty. It is a list of short records on
// one side (the input if TALL) and a few long planes on the other. A block takes a span of records, which are
// contiguous in memory. The planes may start anywhere, yet every access is an aligned 16-byte vector.
#pragma once

#include "tile.cuh"

constexpr int kSector = 32 / ELEMENT_BYTES;

using Elements = Vector<Element, kVec>;
using Banks = Vector<Bank, kVec / kPerBank>;

/// The records that a block holds in shared memory.
struct Span {
  Index length;  // Of a plane.
  Index first;   // Record.
  int records, planes;
  int lanes;     // Vectors of each plane.
  int pad_log2;  // One bank of padding after this many records spreads a plane's vectors over the banks.
  unsigned planes_inverse, lanes_inverse;

  __device__ __forceinline__ Element* element(int record, int plane) const {
    return dynamic_shared<Element>() + record * planes + plane + (record >> pad_log2) * kPerBank;
  }

  __device__ __forceinline__ Element* element(int offset) const {
    return dynamic_shared<Element>() + offset + (quotient(offset, planes_inverse) >> pad_log2) * kPerBank;
  }

  /// Calls visit(item, offset in the span) for each of this thread's whole vectors from the record `begin`
  /// on.
  template <class Visit>
  __device__ __forceinline__ void for_record_vectors(int begin, Visit visit) const {
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
      const int i = begin * planes + (item * THREADS + threadIdx.x) * kVec;
      if (i + kVec <= records * planes) visit(item, i);
    }
  }

  /// Calls visit(offset in the span) for this thread's element, if any, after the last whole vector.
  template <class Visit>
  __device__ __forceinline__ void for_record_tail(Visit visit) const {
    const int i = records * planes / kVec * kVec + threadIdx.x;
    if (i < records * planes) visit(i);
  }

  /// Calls visit(item, plane, record) for each of this thread's vectors of a plane.
  template <class Visit>
  __device__ __forceinline__ void for_plane_vectors(Visit visit) const {
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
      const int i = item * THREADS + threadIdx.x;
      const int plane = quotient(i, lanes_inverse);
      if (plane < planes) visit(item, plane, (i - plane * lanes) * kVec);
    }
  }
};

/// The span begins `halo` records early, so that the block can write whole sectors of each plane.
__device__ __forceinline__ void split_records(Element* out, const Element* in, const Span& span, int halo) {
  const int begin = span.first < 0 ? halo : 0;
  in += span.first * span.planes;
  Banks loaded[ITEMS] = {};
  span.for_record_vectors(
      begin, [&](int item, int i) { loaded[item].bits = load<kVec, STREAM_LOADS>(in + i).bits; });
  span.for_record_vectors(begin, [&](int item, int i) {
    Bank* banks = reinterpret_cast<Bank*>(span.element(i));
#pragma unroll
    for (int k = 0; k < kVec / kPerBank; ++k) banks[k] = loaded[item].at[k];
  });
  span.for_record_tail([&](int i) { *span.element(i) = in[i]; });
  __syncthreads();

  span.for_plane_vectors([&](int, unsigned plane, int record) {
    record += halo - plane * static_cast<unsigned>(span.length) % kSector;
    Element* to = out + plane * span.length + span.first + record;
    if (record >= begin && record + kVec <= span.records) {
      // At most one padding lies inside the vector.
      const int before_padding = (~record & ((1 << span.pad_log2) - 1)) + 1;
      const Element* from = span.element(record, plane);
      Elements vector;
#pragma unroll
      for (int k = 0; k < kVec; ++k)
        vector.at[k] = (k < before_padding ? from : from + kPerBank)[k * span.planes];
      store<STREAM_STORES>(to, vector);
    } else {
#pragma unroll 1
      for (int k = max(begin - record, 0); k < min(span.records - record, kVec); ++k)
        to[k] = *span.element(record + k, plane);
    }
  });
}

/// Returns the vector that begins `skew` elements after the start of `low`.
__device__ __forceinline__ Elements shifted(Elements low, Elements high, int skew) {
  const int bytes = skew * ELEMENT_BYTES;
  uint4 &a = low.bits, &b = high.bits;
  if (bytes & 8) a = {a.z, a.w, b.x, b.y}, b = {b.z, b.w};
  if (bytes & 4) a = {a.y, a.z, a.w, b.x}, b = {b.y};
  const unsigned bits = bytes % 4 * 8;
  return {uint4{__funnelshift_r(a.x, a.y, bits), __funnelshift_r(a.y, a.z, bits),
                __funnelshift_r(a.z, a.w, bits), __funnelshift_r(a.w, b.x, bits)}};
}

__device__ __forceinline__ void join_planes(Element* out, const Element* in, const Span& span) {
  const Index total = span.planes * span.length;
  Elements low[ITEMS] = {}, high[ITEMS] = {};
  int skews[ITEMS] = {};
  span.for_plane_vectors([&](int item, unsigned plane, int record) {
    const Index from = plane * span.length + span.first + record;
    if (from + 2 * kVec <= total) {
      skews[item] = static_cast<unsigned>(from) % kVec;
      low[item] = load<kVec, STREAM_LOADS>(in + from - skews[item]);
      if (skews[item] != 0) high[item] = load<kVec, STREAM_LOADS>(in + from - skews[item] + kVec);
    } else {
#pragma unroll
      for (int k = 0; k < kVec; ++k) low[item].at[k] = in[min(from + k, total - 1)];
    }
  });
  span.for_plane_vectors([&](int item, int plane, int record) {
    const Elements vector = shifted(low[item], high[item], skews[item]);
    Element* to = span.element(record, plane);
#pragma unroll
    for (int k = 0; k < kVec; ++k) to[k * span.planes] = vector.at[k];
  });
  __syncthreads();

  out += span.first * span.planes;
  span.for_record_vectors(0, [&](int, int i) {
    const Bank* banks = reinterpret_cast<const Bank*>(span.element(i));
    Banks vector;
#pragma unroll
    for (int k = 0; k < kVec / kPerBank; ++k) vector.at[k] = banks[k];
    store<STREAM_STORES>(out + i, Elements{vector.bits});
  });
  span.for_record_tail([&](int i) { out[i] = *span.element(i); });
}

extern "C" __global__ void __launch_bounds__(THREADS)
    transpose(Element* __restrict__ out, const Element* __restrict__ in, Index rows, Index cols, int records,
              int halo, int pad_log2, unsigned planes_inverse, unsigned lanes_inverse) {
  const Index length = TALL ? rows : cols;
  const int planes = static_cast<int>(TALL ? cols : rows);
  const Index first = static_cast<Index>(blockIdx.x) * records - halo;
  const int held = count_before(length, first, halo + records);
  const Span span{length, first, held, planes, records / kVec, pad_log2, planes_inverse, lanes_inverse};
#if TALL
  split_records(out, in, span, halo);
#else
  join_planes(out, in, span);
#endif
}
