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
    BoundStep bound{part,
                    &step,
                    {nullptr, step.kernel, step.grid, step.block, step.shared_bytes, step.attributes,
                     step.kind, step.may_synchronize}};
    for (std::int64_t repetition = 0; repetition < std::min<std::int64_t>(step.repeat, 2); ++repetition)
      add_arguments(bound, repetition);
    steps_.push_back(std::move(bound));
  }
}

void BoundJob::add_arguments(BoundStep& bound, std::int64_t repetition) {
  std::vector<void*>& list = bound.arguments[repetition];
  for (const auto& [first, as_struct] : bound.step->arguments()) {
    if (as_struct == nullptr) {
      list.push_back(argument_storage(bound, bound.step->operands[first], repetition));
      continue;
    }
    BoundStruct added{as_struct, list.size(), repetition};
    for (Operand& member : std::span(bound.step->operands).subspan(first, as_struct->members.size()))
      added.members.emplace_back(static_cast<const char*>(argument_storage(bound, member, repetition)),
                                 size_of(member));
    bound.structs.push_back(std::move(added));
    list.push_back(nullptr);  // `attach` allocates the struct, once the compiler has told its size.
  }
}

void* BoundJob::argument_storage(BoundStep& bound, Operand& operand, std::int64_t repetition) {
  if (auto* scalar = std::get_if<ScalarOperand>(&operand)) return scalar->bytes.data();
  if (const auto* buffer = std::get_if<std::size_t>(&operand))
    return &addresses_.at(bound.step->buffer_in(repetition, *buffer));
  if (const auto* texture = std::get_if<Texture>(&operand)) {
    const BoundTexture added{.texture = texture,
                             .buffer = bound.step->buffer_in(repetition, texture->buffer)};
    return &bound.textures.emplace_back(std::make_unique<BoundTexture>(added))->object;
  }
  BoundTensorMap& added = *bound.maps.emplace_back(std::make_unique<BoundTensorMap>());
  added.map = &std::get<TensorMap>(operand);
  added.buffer = bound.step->buffer_in(repetition, added.map->buffer);
  return &added.encoded;
}

void BoundJob::attach_step(BoundStep& bound, Module& module, const Image& image) {
  const Step& step = *bound.step;
  if (step.kind == LaunchKind::Memset) return;
  bound.launch.function = module.function(step.kernel, step.shared_bytes);
  if (step.kind == LaunchKind::Kernel) module.fit(bound.launch);
  for (BoundStruct& each : bound.structs) {
    const CompiledKernel& kernel = image.kernels.at(step.kernel);
    each.offsets = kernel.member_offsets(each.argument, *each.layout);
    each.storage.resize(1 + kernel.argument_bytes.at(each.argument) / sizeof(EncodedTensorMap));
    bound.arguments[each.repetition][each.argument] = each.storage.data();
  }
}

std::optional<std::string> BoundJob::attach(std::shared_ptr<Module> module, const Image& image) {
  for (BoundStep& bound : steps_) attach_step(bound, *module, image);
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

void BoundJob::use_texture(std::string_view name, std::optional<std::uint64_t> object) {
  for (const BoundStep& bound : steps_) {
    for (const auto& each : bound.textures) {
      if (each->texture->name == name && (object || each->is_callers))
        *each = {object.value_or(0), each->texture, each->buffer, 0, object.has_value()};
    }
  }
}

void BoundJob::bind_addresses(unsigned parts, Stream& stream) {
  for (BoundStep& bound : steps_) {
    if ((bound.part & parts) == 0) continue;
    for (const auto& map : bound.maps) {
      if (map->encoded_for == addresses_[map->buffer]) continue;
      map->encoded = stream.encode(*map->map, addresses_[map->buffer]);
      map->encoded_for = addresses_[map->buffer];
    }
    for (const auto& each : bound.textures) {
      if (each->is_callers || each->made_for == addresses_[each->buffer]) continue;
      each->object = stream.texture(*each->texture, addresses_[each->buffer]);
      each->made_for = addresses_[each->buffer];
    }
    for (BoundStruct& each : bound.structs) {
      for (std::size_t i = 0; i < each.members.size(); ++i)
        std::ranges::copy(each.members[i], reinterpret_cast<char*>(each.storage.data()) + each.offsets[i]);
    }
  }
}

bool BoundJob::needs_rehearsal() const {
  return std::ranges::any_of(steps_, [](const BoundStep& bound) {
    return !bound.textures.empty() ||
           (bound.step->kind == LaunchKind::Function && !bound.step->may_synchronize);
  });
}

void BoundJob::bind_arrays(unsigned parts, Stream& stream) {
  precondition(attached(), "the job is attached to a module");
  bind_addresses(parts, stream);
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
    for (std::int64_t repetition = 0; repetition < bound.step->repeat; ++repetition) {
      if (bound.step->kind != LaunchKind::Memset) {
        stream.launch(bound.launch, bound.arguments[repetition % 2]);
        continue;
      }
      const std::vector<Operand>& operands = bound.step->operands;
      const std::size_t buffer = std::get<std::size_t>(operands[0]);
      stream.set(addresses_[buffer], std::get<ScalarOperand>(operands[1]).bytes[0],
                 job_.buffers[buffer].bytes());
    }
  }
}

std::int64_t BoundJob::command_count(unsigned parts) const {
  std::int64_t count = (parts & TimedPart) != 0 ? std::ssize(job_.copies) : 0;
  for (const BoundStep& bound : steps_) count += (bound.part & parts) != 0 ? bound.step->repeat : 0;
  return count;
}

const KernelLaunch* BoundJob::self_timed_launch() const {
  const auto found = std::ranges::find_if(
      steps_, [](const BoundStep& bound) { return bound.part == TimedPart && bound.step->returns_time; });
  return found != steps_.end() ? &found->launch : nullptr;
}

const KernelLaunch* BoundJob::main_launch() const {
  if (job_.timed.empty()) return nullptr;
  const auto kernel_launches = [](const Step& step) {
    return step.kind == LaunchKind::Kernel ? step.repeat : 0;
  };
  const auto most_repeated = std::ranges::max_element(job_.timed, {}, kernel_launches);
  if (most_repeated->kind != LaunchKind::Kernel) return nullptr;
  return &steps_[job_.setup.size() + (most_repeated - job_.timed.begin())].launch;
}

}  // namespace warptune
