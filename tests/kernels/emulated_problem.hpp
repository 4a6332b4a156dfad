#pragma once

#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "tuner/worker/device.hpp"

namespace warptune::testing {

/// A kernel at one size on the CPU device, with random inputs. Its reference runs on construction.
class EmulatedProblem {
 public:
  EmulatedProblem(Spec spec, Gpu gpu, const std::string& size);

  bool is_legal(const Config& config) const;

  /// Runs a configuration. Returns where its output differs from the reference's, or which input it wrote.
  /// The result is empty if nothing is wrong.
  std::string fault_of(const Config& config);

  /// Returns an input, or the reference's output.
  template <class T>
  std::vector<T> array(const std::string& name) const {
    const std::string& bytes = arrays_.at(name);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

 private:
  using Arrays = std::map<std::string, std::string>;

  /// Returns every array's bytes after the job. Arrays that are not inputs start with wrong values.
  Arrays run(const Job& job, const Program& program);

  Spec spec_;
  Gpu gpu_;
  Problem problem_;
  std::unique_ptr<Platform> platform_;
  std::unique_ptr<Device> device_;
  Arrays arrays_;
};

}  // namespace warptune::testing
