#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/formats/export/export.hpp"
#include "db/formats/import/recording.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {

/// A Kernel Tuner cache with the parameters "bx" and "mode", up to where its entries begin.
inline constexpr std::string_view cache_opening = R"({"device_name": "Test GPU", "kernel_name": "axpy",
"problem_size": [640, 480], "tune_params_keys": ["bx", "mode"],
"tune_params": {"bx": [64, 32, 16], "mode": ["a", "b"]}, "objective": "time", "cache": {
)";

/// An entry of that cache, and its comma.
std::string cache_entry(int bx, std::string_view members);

Recording recording_of(std::string_view text);

/// A finished run whose results have these times, and whose winner is the first of them.
RunRecord made_up_run(const std::string& gpu, const std::string& kernel, const std::string& size,
                      const std::vector<std::pair<Config, double>>& times_us);

/// A database with these runs.
class Stored {
 public:
  explicit Stored(const std::vector<RunRecord>& runs, const std::vector<StoredSpec>& specs = {});

  template <class Writer>
  std::string exported(Writer write, const RunFilter& filter = {}, std::optional<std::size_t> keep = {}) {
    std::string text;
    summary = write(ExportSource(stores_, filter, keep), [&](std::string_view piece) { text += piece; });
    return text;
  }

  Exported summary;

 private:
  ScratchDir dir_;
  std::vector<Store> stores_;
};

}  // namespace warptune::testing
