#include "tests/e2e/workbench/workbench.hpp"

#include <ranges>

#include <fmt/core.h>

#include "db/store/store.hpp"
#include "tests/e2e/workbench/processes.hpp"

namespace warptune::testing {

namespace fs = std::filesystem;

Workbench::Workbench(Target target) : target_(target) {
  adopt_orphans();
  fs::copy(source_dir() / "tests/e2e/kernels", folder.path(), fs::copy_options::recursive);
  environment = {{"WARPTUNE_DB", database},
                 {"WARPTUNE_CACHE_DIR", build_dir() / "test-cache"},
                 {"WARPTUNE_CACHE_MB", ""},
                 {"WARPTUNE_WORKER", ""}};
  if (target == Target::Gpu) return;
  environment["WARPTUNE_WORKER"] = build_dir() / "bin/warptune-cpu-worker";
  environment["WARPTUNE_LOCK_DIR"] = folder.path();
}

void Workbench::SetUp() {
  if (target_ == Target::Cpu) return;
  static const Exit devices = run({"devices"});
  if (devices.status != 0) GTEST_SKIP() << "needs a GPU: " << devices.err;
}

void Workbench::TearDown() { EXPECT_THAT(lingering_processes(), IsEmpty()); }

std::string Workbench::spec(const std::string& name, const Json& patch) const {
  Json json = Json::parse(contents_of(source_dir() / "tests/e2e/kernels" / (name + ".json")));
  json.merge_patch(patch);
  return folder.write(name + ".json", json.dump(2));
}

std::string Workbench::faulty(const Words& faults, const Json& delays) const {
  Json patch;
  Json& parameters = patch["parameters"];
  parameters["FAULT"].push_back("none");
  for (const std::string& fault : faults) parameters["FAULT"].push_back(fault);
  parameters["DELAY"]["values"] = delays;
  return spec("faulty", patch);
}

Exit Workbench::run(const Words& arguments) const { return run_warptune(arguments, environment); }

Running Workbench::start(Words arguments) const {
  arguments.insert(arguments.begin(), build_dir() / "bin/warptune");
  return Running(arguments, environment);
}

Json Workbench::json_of(Words arguments) const {
  arguments.emplace_back("--json");
  const Exit exit = run(arguments);
  if (exit.status != 0)
    throw std::runtime_error(fmt::format("status {}: {}{}", exit.status, exit.err, exit.out));
  return Json::parse(exit.out);
}

Json Workbench::tune(const std::string& kernel, const Words& flags) const {
  Words arguments{"tune", kernel, "--strategy", "exhaustive"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const Json all = json_of(arguments).at("results");
  EXPECT_EQ(all.size(), 1);
  return all.at(0);
}

std::vector<Result> Workbench::results() const {
  std::vector<Result> all;
  if (!fs::exists(database)) return all;
  const Store store(database, Store::Access::Read);
  for (const warptune::Run& each : store.runs()) {
    store.for_each_result(each.id, [&](const Result& result) { all.push_back(result); });
  }
  return all;
}

Result Workbench::result_for(const std::string& pins) const {
  const std::vector<Result> all = results();
  for (const Result& result : std::views::reverse(all)) {
    if (result.config.includes(parse_bindings(pins))) return result;
  }
  throw std::runtime_error("no result is stored for " + pins);
}

std::size_t Workbench::standing_count() const {
  return fs::exists(database) ? Store(database, Store::Access::Read).current_winners().size() : 0;
}

fs::path Workbench::use_own_cache() {
  environment["WARPTUNE_CACHE_DIR"] = folder / "cache";
  return folder / "cache/cubins";
}

void Workbench::wrap_helper(const std::string& variable, const std::string& program,
                            const std::string& line) {
  const fs::path script =
      folder.write(variable + ".sh", "#!/bin/sh\n" + line + "\nexec \"$REAL_" + variable + "\"\n");
  fs::permissions(script, fs::perms::owner_all);
  environment["REAL_" + variable] = build_dir() / program;
  environment[variable] = script;
}

std::vector<fs::path> entries_in(const fs::path& cache) {
  std::vector<fs::path> entries;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(cache, absent)) {
    if (file.path().extension() == ".entry") entries.push_back(file);
  }
  std::ranges::sort(entries);
  return entries;
}

std::size_t last_saved_count(const std::string& progress) {
  const std::size_t end = progress.rfind(" saved,");
  return end == std::string::npos ? 0 : std::stoul(progress.substr(progress.rfind(' ', end - 1)));
}

Words keys_of(const Json& object) {
  Words keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

::testing::AssertionResult refused(const Exit& exit, int status, const Words& words) {
  const auto holds = [&](const std::string& word) { return exit.err.find(word) != std::string::npos; };
  const bool one_message = holds("warptune: ") && exit.err.find("warptune: ") == exit.err.rfind("warptune: ");
  return ::testing::AssertionResult(exit.status == status && exit.out.empty() && one_message &&
                                    std::ranges::all_of(words, holds))
         << "status " << exit.status << ", message: " << exit.err << exit.out;
}

::testing::AssertionResult failed_as(const Result& result, Status status, const std::string& words) {
  return ::testing::AssertionResult(result.status == status && result.timing == Timing{} &&
                                    result.message.find(words) != std::string::npos)
         << name_of(result.status) << " in " << result.timing.median_us << " us: " << result.message;
}

}  // namespace warptune::testing
