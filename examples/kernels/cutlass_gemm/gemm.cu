// D = A * B^T in fp16 with CUTLASS's Hopper kernels. A is m x k, B is n x k and D is m x n, all row-major.
#include <cutlass/cutlass.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
// This header needs those above.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

using Half = cutlass::half_t;
using Tile = cute::Shape<cute::Int<TILE_M>, cute::Int<TILE_N>, cute::Int<TILE_K>>;
using Cluster = cute::Shape<cute::Int<CLUSTER_M>, cute::Int<CLUSTER_N>, cute::_1>;
constexpr int kAlignment = 8;  // In elements, as the bulk tensor copies need it.

// A tile has at least 64 rows but may have few columns. So a short A is served by D^T = B * A^T.
using OutputLayout = std::conditional_t<TRANSPOSED, cutlass::layout::ColumnMajor, cutlass::layout::RowMajor>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, OutputLayout, kAlignment, Half,
    OutputLayout, kAlignment,
    std::conditional_t<PINGPONG, cutlass::epilogue::TmaWarpSpecialized,
                       cutlass::epilogue::TmaWarpSpecializedCooperative>,
    cutlass::epilogue::fusion::ScaledAcc<Half, float>>::CollectiveOp;

using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half, cutlass::layout::RowMajor, kAlignment, Half,
    cutlass::layout::ColumnMajor, kAlignment, float, Tile, Cluster,
    cutlass::gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    std::conditional_t<PINGPONG, cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                       cutlass::gemm::KernelTmaWarpSpecializedCooperative>>::CollectiveOp;

using Kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

cutlass::Status gemm(Half* d, const Half* a, const Half* b, int m, int n, int k, int multiprocessors,
                     int swizzle, bool along_m, cudaStream_t stream) {
  Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                            {TRANSPOSED ? n : m, TRANSPOSED ? m : n, k, 1}};
  arguments.mainloop.ptr_A = TRANSPOSED ? b : a;
  arguments.mainloop.ptr_B = TRANSPOSED ? a : b;
  arguments.mainloop.dA = arguments.mainloop.dB = {k, {}, 0};
  arguments.epilogue.ptr_D = d;
  cute::get<TRANSPOSED ? 1 : 0>(arguments.epilogue.dD) = n;
  arguments.hw_info.sm_count = multiprocessors;
  using Order = decltype(arguments.scheduler.raster_order);
  arguments.scheduler.raster_order = along_m ? Order::AlongM : Order::AlongN;
  arguments.scheduler.max_swizzle_size = swizzle;

  const cutlass::Status status = Gemm::can_implement(arguments);
  return status == cutlass::Status::kSuccess ? Gemm().run(arguments, nullptr, stream) : status;
}
