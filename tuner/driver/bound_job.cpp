#include "tuner/driver/bound_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/base/precondition.hpp"

namespace warptune {

BoundJob::BoundJob(Job job) : job_(std::move(job)), addresses_(job_.buffers.size()) {
  add_steps(SetupPart, job_.setup);
  add_steps(TimedPart, job_.timed);
  add_steps(FinishPart, job_.finish);
}

void BoundJob::add_steps(JobPart part, std::vector<Step>& steps) {
  for (Step& step : steps) {
    BoundStep bound{part, &step, {nullptr, step.kernel, step.grid, step.block, step.shared_bytes}};
    for (std::int64_t repetition = 0; repetition < std::min<std::int64_t>(step.repeat, 2); ++repetition) {
      for (Operand& operand : step.operands)
        bound.arguments[repetition].push_back(argument_storage(bound, operand, repetition));
    }
    steps_.push_back(std::move(bound));
  }
}

void* BoundJob::argument_storage(BoundStep& bound, Operand& operand, std::int64_t repetition) {
  if (auto* scalar = std::get_if<ScalarOperand>(&operand)) return scalar->bytes.data();
  if (const auto* buffer = std::get_if<std::size_t>(&operand))
    return &addresses_.at(bound.step->buffer_in(repetition, *buffer));
  BoundTensorMap& added = *bound.maps.emplace_back(std::make_unique<BoundTensorMap>());
  added.map = &std::get<TensorMap>(operand);
  added.buffer = bound.step->buffer_in(repetition, added.map->buffer);
  return &added.encoded;
}

std::optional<std::string> BoundJob::attach(std::shared_ptr<Module> module, const Image& image) {
  for (BoundStep& bound : steps_)
    bound.launch.function = module->function(bound.step->kernel, bound.step->shared_bytes);
  symbols_.clear();
  for (std::size_t i = 0; i < job_.buffers.size(); ++i) {
    const Buffer& buffer = job_.buffers[i];
    if (!image.symbols.contains(buffer.symbol)) continue;
    const auto [address, bytes] = module->symbol(buffer.symbol);
    if (bytes < buffer.bytes()) {
      return fmt::format("argument '{}' has {} bytes, but its variable {} holds {}", buffer.name,
                         buffer.bytes(), buffer.symbol, bytes);
    }
    symbols_.emplace_back(address, i);
  }
  module_ = std::move(module);
  return std::nullopt;
}

std::span<char> BoundJob::scalar(std::size_t step, std::size_t operand) {
  return std::get<ScalarOperand>(steps_.at(step).step->operands.at(operand)).bytes;
}

void BoundJob::encode_tensor_maps(unsigned parts, Stream& stream) {
  for (const BoundStep& bound : steps_) {
    for (const auto& map : bound.maps) {
      if ((bound.part & parts) == 0 || map->encoded_for == addresses_[map->buffer]) continue;
      map->encoded = stream.encode(*map->map, addresses_[map->buffer]);
      map->encoded_for = addresses_[map->buffer];
    }
  }
}

void BoundJob::bind_arrays(unsigned parts, Stream& stream) {
  precondition(attached(), "the job is attached to a module");
  encode_tensor_maps(parts, stream);
  for (const auto& [symbol, buffer] : symbols_)
    stream.copy(symbol, addresses_[buffer], job_.buffers[buffer].bytes());
}

void BoundJob::queue(unsigned parts, Stream& stream) {
  queue_part(parts & SetupPart, stream);
  queue_part(parts & TimedPart, stream);
  if ((parts & TimedPart) != 0) {
    for (const auto& [to, from] : job_.copies)
      stream.copy(addresses_[to], addresses_[from], job_.buffers[to].bytes());
  }
  queue_part(parts & FinishPart, stream);
}

void BoundJob::queue_part(unsigned part, Stream& stream) {
  for (BoundStep& bound : steps_) {
    if (bound.part != part) continue;
    for (std::int64_t repetition = 0; repetition < bound.step->repeat; ++repetition)
      stream.launch(bound.launch, bound.arguments[repetition % 2]);
  }
}

std::int64_t BoundJob::command_count(unsigned parts) const {
  std::int64_t count = (parts & TimedPart) != 0 ? std::ssize(job_.copies) : 0;
  for (const BoundStep& bound : steps_) count += (bound.part & parts) != 0 ? bound.step->repeat : 0;
  return count;
}

const KernelLaunch* BoundJob::main_launch() const {
  if (job_.timed.empty()) return nullptr;
  const auto most_repeated = std::ranges::max_element(job_.timed, {}, &Step::repeat);
  return &steps_[job_.setup.size() + (most_repeated - job_.timed.begin())].launch;
}

}  // namespace warptune
