#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "db/model/records.hpp"

namespace warptune::testing {

// Invented runs, whose times follow a formula so that every finding can be worked out by hand.

/// A time with an interval of 0.1% on either side.
Timing sample_timing(double us);

Config blur_config(const std::string& variant, std::int64_t tile, std::int64_t pad, std::int64_t block);

/// All 36 candidates of the kernel "blur", on 1000 × 1000 floats (8 MB), against a ceiling of 100 GB/s.
/// A time is `scale` × 100 µs × these factors:
///   VARIANT  direct 1.2, tiled 1          TILE   8: 1.3, 16: 1.1, 32: 1
///   PAD      0: 1.57, 1: 1; only if tiled BLOCK  64: 1.2, 128: 1.05, 256: 1, 512: 1.002
/// The default is direct, 16, 0, 128. Runs start in the order of the last character of their ids.
RunRecord blur_run(const std::string& id, const std::string& gpu = "Alpha", double scale = 1);

/// A kernel without a spec, "wide", with `count` candidates over six parameters. Every 17th fails.
RunRecord wide_run(const std::string& id, std::size_t count);

/// A run in which every text, from the kernel's name to the compiler's message, is `text`.
RunRecord run_named(const std::string& text);

Result& result_of(RunRecord& record, const Config& config);
void fail(Result& result, Status status, const std::string& message);

/// Makes finalists of the three fastest results, and of the default if it has a time.
void hold_finals(RunRecord& record);

/// Adds the runs and the spec of "blur" to a database, and returns its path.
std::filesystem::path store_runs(const std::filesystem::path& file, const std::vector<RunRecord>& records);

/// A blur whose fastest tile is also the least precise.
RunRecord run_with_errors();

}  // namespace warptune::testing
