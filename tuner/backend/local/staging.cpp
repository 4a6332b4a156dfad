#include "tuner/backend/local/staging.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "db/model/timing_thresholds.hpp"
#include "tuner/backend/local/caller_context.hpp"

namespace warptune {
namespace {

/// The caller opens the worker's memory, and not the reverse, because memory from a pool or from mapped
/// segments, such as PyTorch's, cannot always be shared. Returns false if it cannot be opened.
bool copy_on_gpu(const CallerContext& context, const std::string& shared, const Staging& staging) {
  const Driver& driver = context.driver();
  CUipcMemHandle handle{};
  shared.copy(std::data(handle.reserved), sizeof handle.reserved);
  CUdeviceptr opened = 0;
  if (driver.cuIpcOpenMemHandle(&opened, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) != CUDA_SUCCESS)
    return false;
  const auto close = [&](char* memory) { driver.cuIpcCloseMemHandle(std::bit_cast<CUdeviceptr>(memory)); };
  const std::unique_ptr<char, decltype(close)> memory(std::bit_cast<char*>(opened), close);
  for (const auto& [from, offset, bytes] : staging.copies) context.copy(memory.get() + offset, from, bytes);
  return true;
}

}  // namespace

void send_staging(WorkerProcess& worker, WorkloadId workload, const Staging& staging, int ordinal) {
  if (staging.bytes == 0) return;
  constexpr double limit_s = timing_thresholds.first_run_timeout_s;
  const std::optional<std::string> shared = worker.call(request::Stage{workload, staging.bytes}, limit_s);
  std::optional<CallerContext> context;
  if (!staging.on_host) context.emplace(ordinal);
  if (context && shared && copy_on_gpu(*context, *shared, staging)) return;

  constexpr std::int64_t piece_bytes = std::int64_t{4} << 20;
  request::Upload piece{workload};
  for (const auto& [from, offset, bytes] : staging.copies) {
    for (std::int64_t done = 0; done < bytes; done += piece_bytes) {
      piece.offset = offset + done;
      piece.bytes.resize(std::min(piece_bytes, bytes - done));
      if (context) {
        context->copy(piece.bytes.data(), from + done, std::ssize(piece.bytes));
      } else {
        std::copy_n(from + done, piece.bytes.size(), piece.bytes.data());
      }
      worker.call(piece, limit_s);
    }
  }
}

}  // namespace warptune
