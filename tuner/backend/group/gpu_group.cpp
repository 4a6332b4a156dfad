#include "tuner/backend/group/gpu_group.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/group/group_evaluator.hpp"

namespace warptune {

namespace {

class GroupBackend final : public GpuBackend {
 public:
  explicit GroupBackend(GpuGroup group) : group_(std::move(group)) {}

  const BackendInfo& info() override { return group_.working()[0]->backend->info(); }

  std::int64_t free_bytes() override {
    std::int64_t minimum = std::numeric_limits<std::int64_t>::max();
    for (GpuGroup::Member* member : group_.working())
      group_.attempt(*member, [&] { minimum = std::min(minimum, member->backend->free_bytes()); });
    return minimum;
  }

  void compile_ahead(const Task& task, const std::vector<Config>& configs) override {
    group_.working()[0]->backend->compile_ahead(task, configs);
  }

  double lock_wait_s() override { return group_.working()[0]->backend->lock_wait_s(); }

  std::unique_ptr<TaskEvaluator> open(const Task& task) override {
    return open_group_evaluator(group_, task);
  }

 private:
  GpuGroup group_;
};

std::unique_ptr<GpuBackend> combine(std::span<GpuGroup::Member* const> members, const GroupNotices& notices) {
  if (members.size() == 1) return std::move(members[0]->backend);
  const auto toolchain = [](const GpuGroup::Member* member) {
    const BackendInfo& info = member->backend->info();
    return fmt::format("driver {} and NVRTC {}", info.device.driver, info.compiler);
  };
  for (const GpuGroup::Member* other : members) {
    if (toolchain(other) == toolchain(members[0])) continue;
    notices.on_note(fmt::format("{} has {}, but its results are stored under {}'s {}", other->name,
                                toolchain(other), members[0]->name, toolchain(members[0])));
  }
  GpuGroup group(notices);
  for (GpuGroup::Member* other : members) group.add(std::move(*other));
  return std::make_unique<GroupBackend>(std::move(group));
}

}  // namespace

std::vector<GpuGroup::Member*> GpuGroup::working() {
  std::vector<Member*> found;
  for (Member& member : members_) {
    if (!member.lost) found.push_back(&member);
  }
  return found;
}

bool GpuGroup::attempt(Member& member, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    if (working().size() == 1) throw;
    member.lost = true;
    // An error from another rank already starts with that rank's name.
    std::string_view reason = error.what();
    if (reason.starts_with(member.name + ": ")) reason.remove_prefix(member.name.size() + 2);
    notices_.on_loss(fmt::format("{} is left out: {}", member.name, reason));
    return false;
  }
}

std::vector<std::unique_ptr<GpuBackend>> group_by_model(std::vector<std::unique_ptr<GpuBackend>> backends,
                                                        const GroupNotices& notices) {
  if (backends.size() == 1) {
    backends[0]
        ->gpu();  // This reports a missing GPU, and lets compiles begin while the rest of the start goes on.
    return backends;
  }
  GpuGroup all(notices);
  for (std::size_t index = 0; index < backends.size(); ++index)
    all.add({std::move(backends[index]), fmt::format("{} {}", notices.member_noun, index)});
  for (GpuGroup::Member* member : all.working()) all.attempt(*member, [&] { member->backend->info(); });

  std::vector<std::unique_ptr<GpuBackend>> groups;
  for (std::vector<GpuGroup::Member*> rest = all.working(); !rest.empty();) {
    const Gpu model = rest[0]->backend->info().device.gpu;
    const auto others = std::stable_partition(rest.begin(), rest.end(), [&](const GpuGroup::Member* member) {
      return member->backend->info().device.gpu == model;
    });
    groups.push_back(combine({rest.begin(), others}, notices));
    rest.erase(rest.begin(), others);
  }
  return groups;
}

}  // namespace warptune
