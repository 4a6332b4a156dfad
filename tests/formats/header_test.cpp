#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "db/base/words.hpp"
#include "db/formats/header/c_rules.hpp"
#include "db/formats/header/config_subset.hpp"
#include "db/formats/import/import.hpp"
#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/job.hpp"
#include "tests/formats/made_up_runs.hpp"
#include "tests/support/shell.hpp"

namespace warptune::testing {
namespace {

std::string header_of(Stored& stored, std::optional<double> within = {}) {
  return stored.exported(
      [&](const ExportSource& runs, const TextSink& sink) { return export_header(runs, within, sink); });
}

/// Returns the output of a program that includes `header` twice.
std::string output_with(const std::string& header, const std::string& program, bool as_cpp = false) {
  const ScratchDir dir;
  dir.write("tuned.h", header);
  const auto source = dir.write(as_cpp ? "main.cpp" : "main.c",
                                "#include \"tuned.h\"\n#include \"tuned.h\"\n#include <stdio.h>\n" + program);
  const Exit built =
      run_program({WARPTUNE_C_COMPILER, as_cpp ? "-std=c++11" : "-std=c99", "-Wall", "-Wextra", "-pedantic",
                   "-Werror", "-ftrapv", "-fno-exceptions", source, "-o", dir / "main"});
  if (built.status != 0) return built.err;
  const Exit ran = run_program({dir / "main"});
  EXPECT_EQ(ran.status, 0);
  return ran.out;
}

/// A kernel with one parameter, and the dimensions n and m.
Spec spec_with_rules(const std::string& constraint, const std::string& grid) {
  Spec spec;
  spec.name = "k";
  spec.source = "k.cu";
  spec.files = {{"k.cu", ""}};
  spec.dimensions = {{"n", 64}, {"m", 64}};
  spec.labels = {{"type", {"f32", "f16"}}};
  spec.sizes = {{default_problem(spec), default_problem(spec)}};
  spec.parameters = {{.name = "VEC", .values = {1, 2, 4}, .default_value = 1}};
  spec.constraints = {Expression(constraint)};
  spec.arguments = {
      {.name = "out", .role = Role::Output, .type = TextTemplate("f32"), .count = Expression("1")},
      {.name = "m", .type = TextTemplate("i32"), .value = Expression("m")}};
  spec.launches = {
      {.kernel = TextTemplate("k"), .grid = {Expression("1"), Expression(grid)}, .arguments = {"out", "m"}}};
  return spec;
}

RunRecord run_of(const Spec& spec, const std::string& gpu, const std::string& size,
                 const std::vector<std::pair<int, double>>& vec_times) {
  std::vector<std::pair<Config, double>> times;
  times.reserve(vec_times.size());
  for (const auto& [vec, time_us] : vec_times) times.push_back({{{"VEC", vec}}, time_us});
  RunRecord record = made_up_run(gpu, "k", to_text(parse_problem(size, spec)), times);
  record.run.fingerprint = fingerprint(spec);
  return record;
}

constexpr const char* ask_function = R"(
static void ask(const char* name, int arch, long long n, const char* type) {
  static const char* const matches[] = {"exact", "nearest", "similar", "none"};
  const warptune_tuned_gpu gpu = {name, arch, 0};
  const warptune_tuned_choice choice = warptune_tuned_k_choose(gpu, n, 64, type);
  printf("%s:%lld:%lld ", matches[choice.match],
         choice.config < 0 ? 0 : warptune_tuned_k_configs[choice.config].p_VEC, choice.grid[1]);
})";

TEST(HeaderExport, ChoosesTheNearestLegalConfigurationInCAndCpp) {
  const Spec spec = spec_with_rules("n % VEC == 0", "n // VEC");
  Stored stored({run_of(spec, "G", "64", {{2, 1}, {4, 2}}), run_of(spec, "G", "4096", {{4, 1}, {2, 3}})},
                {to_stored(spec)});
  const std::string program = ask_function + std::string(R"(
#ifdef __cplusplus
static_assert(warptune_tuned_k_configs[1].p_VEC == 4, "usable as a template argument");
#endif
int main(void) {
  ask("G", 0, 4096, "f32"), ask("G", 0, 508, "f32"), ask("G", 0, 516, "f32"), ask("G", 0, 4098, "f32");
  ask("G", 0, 4097, "f32"), ask("G", 0, 4 * 65536, "f32"), ask("G", 0, 64, "f16"), ask("G", 0, 0, "f32");
  ask("Sibling", 90, 64, "f32"), ask("Older", 80, 64, "f32"), ask(0, 0, 64, 0);
})");
  for (const bool as_cpp : {false, true}) {
    EXPECT_EQ(output_with(header_of(stored), program, as_cpp),
              "exact:4:1024 nearest:2:254 nearest:4:129 nearest:2:2049 none:0:0 none:0:0 none:0:0 none:0:0 "
              "similar:2:32 none:0:0 none:0:0 ");
  }
}

TEST(HeaderExport, PrefersSizesOfLikeAlignmentAndServesNoKnownFailure) {
  const Spec spec = spec_with_rules("True", "1");
  RunRecord caught = run_of(spec, "G", "2048", {{4, 1}});
  caught.results[0] = {caught.results[0].config, Status::WrongOutput};
  caught.finalists.clear();
  Stored stored({run_of(spec, "G", "1024", {{4, 1}, {1, 3}}), run_of(spec, "G", "1201", {{1, 1}}), caught},
                {to_stored(spec)});
  const std::string main =
      R"(int main(void) { ask("G", 0, 1200, "f32"), ask("G", 0, 1023, "f32"), ask("G", 0, 2048, "f32"), ask("G", 0, 2052, "f32"); })";
  EXPECT_EQ(output_with(header_of(stored), ask_function + main),
            "nearest:4:1 nearest:1:1 nearest:1:1 nearest:4:1 ");
}

TEST(HeaderExport, FollowsTheRuleOfARangeAndLeavesOtherWinnersOut) {
  const Spec spec = spec_with_rules("n % VEC == 0", "1");
  std::vector records{run_of(spec, "G", "64", {{2, 1}, {4, 2}, {1, 3}}),
                      run_of(spec, "G", "4096", {{2, 1}, {1, 2}, {4, 3}}),
                      run_of(spec, "G", "512", {{1, 1}, {4, 2}})};
  records[0].run.sampled = records[1].run.sampled = true;
  records[1].run.portfolio = {parse_size_range("16..4096", spec),
                              {{"n // m <= 16", {{"VEC", 4}}}, {"True", {{"VEC", 1}}}}};
  Stored stored(records, {to_stored(spec)});
  const std::string main = R"(int main(void) {
  ask("G", 0, 64, "f32"), ask("G", 0, 66, "f32"), ask("G", 0, 512, "f32"), ask("G", 0, 516, "f32");
  ask("G", 0, 1088, "f32"), ask("Sibling", 90, 516, "f32"), ask("G", 0, 64, "f16");
  printf("%d", warptune_tuned_k_config_count);
})";
  for (const bool as_cpp : {false, true}) {
    EXPECT_EQ(output_with(header_of(stored), ask_function + main, as_cpp),
              "nearest:4:1 nearest:1:1 exact:1:1 nearest:4:1 nearest:1:1 similar:4:1 none:0:0 2");
  }
}

TEST(HeaderExport, PrefersANeighbourWhoseBlocksAreNotMostlyIdle) {
  const Spec spec = spec_with_rules("True", "ceil_div(n, 1024 if VEC == 4 else 32)");
  Stored stored({run_of(spec, "G", "1024", {{4, 1}, {2, 2}}), run_of(spec, "G", "4096", {{1, 1}}),
                 run_of(spec, "G", "1000000", {{2, 1}})},
                {to_stored(spec)});
  const std::string main = R"(int main(void) { ask("G", 0, 512, "f32"), ask("G", 0, 64, "f32"); })";
  EXPECT_EQ(output_with(header_of(stored), ask_function + main), "nearest:4:1 nearest:1:2 ");
}

TEST(HeaderExport, AnInconclusiveFailureRulesNothingOut) {
  const Spec spec = spec_with_rules("True", "1");
  RunRecord doubtful = run_of(spec, "G", "2048", {{1, 1}});
  doubtful.finalists.clear();
  doubtful.results = {{.config = {{"VEC", 4}}, .status = Status::TimedOut, .inconclusive = true}};
  Stored stored({run_of(spec, "G", "1024", {{4, 1}, {1, 3}}), doubtful}, {to_stored(spec)});
  EXPECT_EQ(output_with(header_of(stored),
                        ask_function + std::string(R"(int main(void) { ask("G", 0, 2048, "f32"); })")),
            "nearest:4:1 ");
}

TEST(Exports, ValuesThatAToolRespelledAreTheSpecsAgain) {
  const Spec spec = spec_with_rules("True", "1");
  const RunRecord record = run_of(spec, "G", "64", {{4, 1}, {2, 3}});
  std::string text = Stored({record}, {to_stored(spec)}).exported(export_json);
  for (const auto& [plain, respelled] : {std::pair(R"({"VEC":4})", R"({"VEC":"4"})"), {"[[2],", "[[2.0],"}}) {
    text.replace(text.find(plain), std::string_view(plain).size(), respelled);
  }
  const ScratchDir dir;
  const RunRecord read =
      read_imports(std::vector<std::string>{dir.write("e.json", text)}, {}).at(0).runs.at(0);
  EXPECT_EQ(read.finalists, record.finalists);
  EXPECT_EQ(read.results, record.results);
}

TEST(HeaderExport, RulesThatItCannotCheckServeOnlyTheirOwnSize) {
  const Spec spec = spec_with_rules("sqrt(n) > VEC", "n");
  Stored stored({run_of(spec, "G", "64", {{2, 1}})}, {to_stored(spec)});
  const std::string main =
      R"(int main(void) { ask("G", 0, 64, "f32"), ask("G", 0, 3, "f32"), ask("S", 90, 64, "f32"); })";
  EXPECT_EQ(output_with(header_of(stored), ask_function + main), "exact:2:64 none:0:0 none:0:0 ");
  EXPECT_THAT(stored.summary.notes, ::testing::Contains(::testing::HasSubstr("only their own GPU and size")));
}

TEST(HeaderExport, WithinKeepsEverySizeWithinTheLoss) {
  const Spec spec = spec_with_rules("True", "1");
  Stored stored({run_of(spec, "G", "64", {{1, 100}, {2, 102}, {4, 200}}),
                 run_of(spec, "G", "4096", {{4, 100}, {2, 102.5}})},
                {to_stored(spec)});
  const std::string program =
      ask_function + std::string(R"(int main(void) { ask("G", 0, 64, "f32"), ask("G", 0, 4096, "f32"); })");
  EXPECT_EQ(output_with(header_of(stored, 0.03), program), "exact:2:1 exact:2:1 ");
  EXPECT_EQ(stored.summary.results, 1);
  EXPECT_EQ(output_with(header_of(stored, 0.022), program), "exact:1:1 exact:4:1 ");
  EXPECT_EQ(stored.summary.results, 2);
}

TEST(HeaderExport, TheSubsetHasNoRedundantMember) {
  // The greedy choice takes 0 first, which 1 and 2 then make redundant.
  std::vector<std::vector<Finalist>> rankings;
  for (const std::vector<int>& good : {std::vector{0, 1}, {0, 1}, {0, 2}, {0, 2}, {1}, {2}}) {
    rankings.emplace_back();
    for (const int id : good) rankings.back().push_back({{{"id", id}}, {1, 1, 1, 1}});
  }
  EXPECT_EQ(config_subset(rankings, 0.01), (std::vector<Config>{{{"id", 1}}, {{"id", 2}}}));
}

TEST(HeaderExport, NamesAndValuesStayText) {
  const std::string odd = "*/ \"\\\n#error ?\?/ é";
  RunRecord record = made_up_run(odd, "a-b", "", {{{{"int", odd}, {"x y", 0.5}, {"x-y", true}}, 1}});
  record.run.origin = Origin::Imported;
  Stored stored({record, made_up_run("G", "a_b", "", {{{}, 1}}), made_up_run("G", odd, "", {{{}, 1}})});
  EXPECT_EQ(output_with(header_of(stored), R"(int main(void) {
    const warptune_tuned_a_b_config config = warptune_tuned_a_b_configs[0];
    const warptune_tuned_gpu gpu = {config.p_int, 0, 0};
    printf("%s %g %lld %d %d", config.p_int, config.p_x_y, config.p_x_y_2, warptune_tuned_a_b_choose(gpu).config,
           warptune_tuned_a_b_2_choose(gpu).config);
  })"),
            odd + " 0.5 1 0 -1");
}

/// Collects rules in C, along with the tuner's own answers for them at many sizes.
class RulesComparison {
 public:
  void add(const Spec& spec, const Config& config) {
    const warptune::Run run{.gpu = typical_gpu(90), .problem = default_problem(spec)};
    const CRules rules = c_rules(&spec, run, config);
    EXPECT_TRUE(rules.general) << spec.name << " " << to_text(config) << " " << spec.constraints.at(0).text();
    functions_ += fmt::format(
        "static int rules{}(const long long* size, long long sms, warptune_tuned_choice* choice) {{\n"
        "(void)size, (void)sms;\n{}return 1; }}\n",
        ++count_, rules.body);
    for (int i = 0; i < 24; ++i) {
      Problem problem = run.problem;
      std::string size;
      for (auto& [name, extent] : problem.dimensions) {
        extent = static_cast<std::int64_t>(random_() % 97 + 1) << random_() % 9;
        if (i == 0) extent = (std::int64_t{1} << 31) + 64;
        size += fmt::format("{},", extent);
      }
      if (i == 0 && spec.name != "k")
        continue;  // Too large for any memory, which is not the header's concern.
      calls_ +=
          fmt::format("show(rules{}, (const long long[]){{{}}}, {});\n", count_, size, run.gpu.sm_count);
      expected_.push_back(tuners_verdict(spec, run.gpu, problem, config));
      cases_.push_back(
          fmt::format("{} {} {} {}", spec.name, spec.constraints[0].text(), to_text(config), size));
    }
  }

  void check() const {
    Stored stored({made_up_run("G", "any", "", {{{}, 1}})});
    const std::string output = output_with(header_of(stored), functions_ + R"(
      static void show(int (*rules)(const long long*, long long, warptune_tuned_choice*), const long long* size, int sms) {
        warptune_tuned_choice c = {0};
        if (!rules(size, sms, &c)) printf("illegal;");
        else printf("%lld %lld %lld %lld %lld;", c.grid[0], c.grid[1], c.block[0], c.block[1], c.shared_bytes);
      }
      int main(void) {)" + calls_ + "}");
    const std::vector<std::string_view> verdicts = split_trimmed(output, ';');
    ASSERT_EQ(verdicts.size(), expected_.size() + 1) << output;
    for (std::size_t i = 0; i < expected_.size(); ++i) EXPECT_EQ(verdicts[i], expected_[i]) << cases_[i];
    const auto illegal = std::ranges::count(expected_, "illegal");
    EXPECT_GT(illegal, std::ssize(expected_) / 50);
    EXPECT_LT(illegal, std::ssize(expected_) * 9 / 10);
  }

  static std::string tuners_verdict(const Spec& spec, const Gpu& gpu, const Problem& problem,
                                    const Config& config) {
    try {
      const Bindings scope = make_scope(spec, gpu, problem, config);
      if (broken_rule(spec, scope)) return "illegal";
      const Job job = make_job(spec, scope);
      if (broken_limit(job, gpu)) return "illegal";
      const Step& step = job.timed.at(0);
      return fmt::format("{} {} {} {} {}", step.grid[0], step.grid[1], step.block[0], step.block[1],
                         step.shared_bytes);
    } catch (const InputError&) {
      return "illegal";
    }
  }

 private:
  std::mt19937 random_{1};
  int count_ = 0;
  std::string functions_, calls_;
  std::vector<std::string> expected_, cases_;
};

TEST(HeaderExport, ComputesAsTheTunerDoes) {
  RulesComparison comparison;
  for (const char* text : {"(n - m) // 7",
                           "(n - m) % -7 + 7",
                           "n // (m % 3)",
                           "ceil_div(n - m, VEC * 3)",
                           "round_up(n, m % 5)",
                           "-n % 9 + ~m % 4",
                           "gcd(n, m)",
                           "abs(n - m)",
                           "min(n, m, 99) + max(n % 5, 2)",
                           "2 ** (n % 70) % 1000",
                           "(n << m % 60) % 77",
                           "n >> m % 8",
                           "(n & m) + (n | 3) + (n ^ m)",
                           "floor(log2(n)) + ceil(log2(m))",
                           "ceil(n / 7) + floor(m / 9)",
                           "n % 2 and m or 5",
                           "10 < n <= m != 64",
                           "n % 8 in [1, 2, VEC] or m % 4 not in [0, n]",
                           "not n % 3",
                           "n if n < m else m // (n % 2)",
                           "type == 'f32' and n or m",
                           "VEC == 1 or bool(n % 4)",
                           "n * n * n * m * m * m % 5",
                           "n % (VEC / 2)",
                           "gpu_sms + n"}) {
    comparison.add(spec_with_rules(text, "1"), {{"VEC", 4}});
    comparison.add(spec_with_rules("n > 0", text), {{"VEC", 4}});
  }
  comparison.check();
}

TEST(HeaderExport, ChecksTheRulesOfEveryBuiltInKernel) {
  RulesComparison comparison;
  std::mt19937 random(2);
  for (const std::string& name : builtin_names()) {
    const Spec spec = *builtin_spec(name);
    if (spec.constraints.empty()) continue;
    Config config = default_config(spec);
    for (const Value& variant : spec.parameters.front().values) {
      Config of_variant = config;
      of_variant.set("VARIANT", variant);
      comparison.add(spec, of_variant);
    }
    // Each step changes two parameters, and stays legal at one of the kernel's sizes.
    for (int step = 0; step < 1500; ++step) {
      if (step % 100 == 0) comparison.add(spec, config);
      Config next = config;
      for (int change = 0; change < 2; ++change) {
        const Parameter& parameter = spec.parameters[random() % spec.parameters.size()];
        next.set(parameter.name, parameter.values[random() % parameter.values.size()]);
      }
      const Problem& problem = spec.sizes[random() % spec.sizes.size()].high;
      if (RulesComparison::tuners_verdict(spec, typical_gpu(90), problem, next) != "illegal") config = next;
    }
  }
  comparison.check();
}

}  // namespace
}  // namespace warptune::testing
