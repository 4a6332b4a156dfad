#pragma once

// Several identical GPUs act as one backend. They share the candidates of the search, the first of them holds
// the finals, and the work of one that fails goes to the others.

#include "tuner/backend/backend.hpp"

namespace warptune {

/// Tells the user about the GPUs in use. Both functions may be called from any thread.
struct GroupNotices {
  std::string member_noun = "device";  ///< With its index, it names a member: "device 1".
  Notice on_note = [](const std::string&) {};
  Notice on_loss = [](const std::string&) {};  ///< Called when the work goes on without a failed GPU.
};

/// A set of GPUs that keeps working while at least one of them does. One thread uses it at a time.
class GpuGroup {
 public:
  struct Member {
    std::unique_ptr<GpuBackend> backend;
    std::string name;
    bool lost = false;
    bool reported_unequal = false;  ///< Whether the user has been told that its speed differs.
  };

  explicit GpuGroup(GroupNotices notices) : notices_(std::move(notices)) {}

  /// Invalidates the pointers that `working` returned.
  void add(Member member) { members_.push_back(std::move(member)); }

  std::vector<Member*> working();

  /// Does `work`, which uses `member`. If it throws Error, the member is marked as lost and the result is
  /// false. InputError, Interrupted and the failure of the last member are rethrown.
  bool attempt(Member& member, const std::function<void()>& work);

  void note(const std::string& text) const { notices_.on_note(text); }

 private:
  std::vector<Member> members_;
  GroupNotices notices_;
};

/// Returns one backend per GPU model. A GPU that cannot start is left out.
std::vector<std::unique_ptr<GpuBackend>> group_by_model(std::vector<std::unique_ptr<GpuBackend>> backends,
                                                        const GroupNotices& notices);

}  // namespace warptune
