#pragma once

#include "tuner/tuning/station.hpp"

namespace warptune {

/// What the user is told about the GPUs of a job. Both may be called from any thread.
struct CrewNotices {
  std::string station_word = "device";  ///< Stations are named by this and their place, as "device 1".
  Notice on_note = [](const std::string&) {};
  Notice on_loss = [](const std::string&) {};  ///< A GPU has failed, and the work goes on without it.
};

/// GPUs of which any but the last may be lost. For one thread at a time.
class Crew {
 public:
  struct Member {
    std::unique_ptr<Station> station;
    std::string name;
    bool lost = false;
    bool found_unequal = false;  ///< The user has been told that its speed differs.
  };

  explicit Crew(CrewNotices notices) : notices_(std::move(notices)) {}

  /// Invalidates what `working` returned.
  void add(Member member) { members_.push_back(std::move(member)); }

  std::vector<Member*> working();

  /// False if the member was lost in doing the work. Faults of the spec, interrupts and the failure of the
  /// last member are thrown on.
  bool attempt(Member& member, const std::function<void()>& work);

  void note(const std::string& text) const { notices_.on_note(text); }

 private:
  std::vector<Member> members_;
  CrewNotices notices_;
};

/// One Station for each model of GPU. Identical GPUs share the candidates, and the first holds the finals.
/// One that cannot start is left out, and one that fails later hands its work to its twins.
std::vector<std::unique_ptr<Station>> group_by_model(std::vector<std::unique_ptr<Station>> stations,
                                                     const CrewNotices& notices);

}  // namespace warptune
