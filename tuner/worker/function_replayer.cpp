#include "tuner/worker/function_replayer.hpp"

#include <fmt/core.h>

#include "tuner/driver/shared_library.hpp"
#include "tuner/worker/device.hpp"

namespace warptune {

void FunctionReplayer::launch(const KernelLaunch& launch, std::span<void*> arguments) {
  if (launch.may_synchronize) return call(launch, arguments);
  auto& function = *static_cast<HostFunction*>(launch.function);
  std::string key;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    key.append(static_cast<const char*>(arguments[i]), function.argument_bytes.at(i));
  if (const auto found = function.captures.find(key); found != function.captures.end()) {
    cuda_.check(cuda_.cuGraphLaunch(static_cast<CUgraphExec>(found->second.get()), stream_),
                "launching a graph");
    return;
  }
  call(launch, arguments);
  function.captures.emplace(std::move(key), capture(launch, arguments));
}

void FunctionReplayer::call(const KernelLaunch& launch, std::span<void*> arguments) {
  // The function may use other streams, which do not wait for ours.
  cuda_.check(cuda_.cuStreamSynchronize(stream_), "waiting for the GPU");
  const std::optional<std::string> failure = call_host_function(launch, arguments, stream_);
  cuda_.check(cuda_.cuCtxSynchronize(), "waiting for the GPU");
  if (failure) throw DeviceError(DeviceError::Kind::Refused, *failure);
}

std::shared_ptr<void> FunctionReplayer::capture(const KernelLaunch& launch, std::span<void*> arguments) {
  // While a blocking stream is captured, CUDA also refuses work on the default stream.
  if (capturing_stream_ == nullptr)
    cuda_.check(cuda_.cuStreamCreate(&capturing_stream_, CU_STREAM_DEFAULT), "making a stream");
  cuda_.check(cuda_.cuStreamBeginCapture(capturing_stream_, CU_STREAM_CAPTURE_MODE_GLOBAL),
              "capturing a graph");
  const std::optional<std::string> failure = call_host_function(launch, arguments, capturing_stream_);
  CUgraph captured = nullptr;
  const CUresult ended = cuda_.cuStreamEndCapture(capturing_stream_, &captured);
  const std::unique_ptr<CUgraph_st, CUresult (*)(CUgraph)> graph(captured, cuda_.cuGraphDestroy.pointer());
  cuda_.check(cuda_.cuCtxSynchronize(), "waiting for the GPU");

  std::size_t nodes = 0;
  if (ended == CUDA_SUCCESS) cuda_.check(cuda_.cuGraphGetNodes(captured, nullptr, &nodes), "reading a graph");
  if (failure || nodes == 0) {
    const std::string cause = failure                 ? *failure
                              : ended != CUDA_SUCCESS ? cuda_.describe(ended)
                                                      : "it queued nothing there";
    throw DeviceError(
        DeviceError::Kind::Refused,
        fmt::format("{} cannot be captured into a graph ({}). A host function must queue all its work on the "
                    "stream that it is "
                    "given, and after its first call must neither synchronize nor call cudaMalloc",
                    launch.kernel, cause));
  }
  CUgraphExec ready = nullptr;
  cuda_.check(cuda_.cuGraphInstantiateWithFlags(&ready, captured, 0), "instantiating a graph");
  std::shared_ptr<CUgraphExec_st> owned(ready, cuda_.cuGraphExecDestroy.pointer());
  cuda_.check(cuda_.cuGraphUpload(ready, stream_), "uploading a graph");
  return owned;
}

}  // namespace warptune
