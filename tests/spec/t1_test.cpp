#include "db/base/transformed.hpp"
#include "db/space/space.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/array_file.hpp"
#include "db/spec/load/load.hpp"
#include "tests/spec/spec_fixtures.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

constexpr std::string_view blur_t1 = R"json({
  "BenchmarkConfig": {"MAX_THREADS": 256, "notes": {"by": "hand"}},
  "ConfigurationSpace": {
    "TuningParameters": [
      {"Name": "bx", "Type": "int", "Values": "[16] + list(range(16, 129, 16))", "Default": [32]},
      {"Name": "by", "Type": "int", "Values": "[2**i for i in range(4)]", "Default": 4},
      {"Name": "taps", "Type": "int", "Values": "[3, 5]", "Default": 7}
    ],
    "Conditions": [{"Expression": "bx * by <= MAX_THREADS", "Parameters": ["bx"]}]
  },
  "KernelSpecification": {
    "Language": "CUDA", "KernelName": "blur", "KernelFile": "blur.cu", "CompilerOptions": [""],
    "LocalSize": {"X": "bx", "Y": "by"}, "GlobalSize": {"X": "100", "Y": "9"},
    "ProblemSize": [1000, 30], "GridDivX": ["bx", "taps"], "Stream": null, "Misc": {},
    "Arguments": [
      {"Name": "out", "Type": "float2", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 3},
      {"Name": "filter", "Type": "float", "MemoryType": "Vector", "MemType": "Constant",
       "Size": "ProblemSize[1] // min(by) * max(taps)", "FillType": "Random", "FillValue": 2.0},
      {"Name": "gain", "Type": "double", "MemoryType": "Symbol", "FillValue": 1.5},
      {"Type": "int32", "MemoryType": "Local", "Size": "bx"},
      {"Name": "n", "Type": "uint16", "MemoryType": "Scalar", "FillValue": 258}
    ]
  }
})json";

class T1File : public ::testing::Test {
 protected:
  T1File() { dir.write("blur.cu", "__global__ void blur() {}\n"); }

  Spec load(std::string_view text) {
    notes.clear();
    return load_spec(dir.write("t1.json", text), [&](std::string_view note) { notes.emplace_back(note); });
  }
  Spec load(std::string_view old_part, std::string_view new_part) {
    return load(edited(blur_t1, old_part, new_part));
  }

  static Space space_of(const Spec& spec) { return {spec, typical_gpu(90), default_problem(spec)}; }

  ScratchDir dir;
  std::vector<std::string> notes;
};

TEST_F(T1File, GivesItsSpaceAndItsJob) {
  const Spec spec = from_stored(to_stored(load(blur_t1)));
  EXPECT_THAT(notes, ElementsAre());
  EXPECT_EQ(spec.name, "blur");
  EXPECT_EQ(to_text(spec.sizes.at(0)), "x=1000,y=30");
  EXPECT_EQ(to_text(default_config(spec)), "bx=32 by=4 taps=3");
  EXPECT_EQ(space_of(spec).cartesian(), 8 * 4 * 2);
  EXPECT_EQ(space_of(spec).valid(), (8 + 8 + 4 + 2) * 2);
  EXPECT_EQ(spec.reference.kind, Reference::Kind::Default);

  const Job job = default_job(spec);
  const Step& step = job.timed.at(0);
  EXPECT_THAT(step.grid, ElementsAre(11, 8, 1));
  EXPECT_THAT(step.block, ElementsAre(32, 4, 1));
  EXPECT_EQ(step.shared_bytes, 128);
  ASSERT_EQ(step.operands.size(), 3);
  EXPECT_EQ(std::get<ScalarOperand>(step.operands[2]).bytes, "\x02\x01");
  EXPECT_EQ(job.buffers.at(0).role, Role::Output);
  EXPECT_EQ(job.buffers.at(0).count, 6);
  EXPECT_EQ(job.buffers.at(1).symbol, "filter");
  EXPECT_EQ(job.buffers.at(1).count, 150);
  EXPECT_EQ(job.buffers.at(2).symbol, "gain");
  EXPECT_EQ(job.buffers.at(2).bytes(), 8);
}

TEST_F(T1File, GlobalSizeCountsOnlyWithoutAProblemSize) {
  EXPECT_THAT(default_job(load(R"("GridDivX": ["bx", "taps"],)", "")).timed.at(0).grid,
              ElementsAre(32, 8, 1));
  const auto load = [&](std::string_view old_part, std::string_view new_part) {
    return T1File::load(edited(edited(blur_t1, old_part, new_part), "ProblemSize[1]", "30"));
  };
  const std::string_view divisors = R"("ProblemSize": [1000, 30], "GridDivX": ["bx", "taps"],)";
  EXPECT_THAT(default_job(load(divisors, "")).timed.at(0).grid, ElementsAre(100, 9, 1));
  EXPECT_THAT(default_job(load(divisors, R"("GlobalSizeType": "OpenCL",)")).timed.at(0).grid,
              ElementsAre(4, 3, 1));
}

TEST_F(T1File, ItsSizeCannotBeChanged) {
  const Spec spec = load(blur_t1);
  EXPECT_THAT(refusal([&] { Space(spec, typical_gpu(90), parse_problem("5x5", spec)); }),
              HasSubstr("x == 1000"));
}

TEST_F(T1File, AnOutputWithAFillStartsFromIt) {
  const Argument out =
      load(R"("Size": 3)", R"("Size": 3, "FillType": "Constant", "FillValue": 7)").arguments.at(0);
  EXPECT_EQ(out.role, Role::InOut);
  EXPECT_EQ(out.fill.value.number({}), 7);
}

TEST_F(T1File, TakesExpectedValuesFromAFormula) {
  const Spec spec = load(
      R"("Stream": null)",
      R"("ReferenceArguments": [{"TargetName": "out", "FillType": "Constant", "FillValue": 2.5, "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}])");
  EXPECT_EQ(spec.reference.kind, Reference::Kind::Files);
  EXPECT_EQ(spec.arguments[0].tolerance.value().relative.number({}), 0.01);
  const std::string element = encode_element(ElementType::F32, 2.5);
  EXPECT_EQ(read_array_file(spec.arguments[0].expected, ElementType::F32, 2), element + element);

  const Spec axpy = from_stored(to_stored(load_spec(source_dir() / "examples/kernels/t1_axpy/axpy.json")));
  EXPECT_EQ(read_array_file(axpy.arguments[0].expected, ElementType::F32, 4).substr(12),
            encode_element(ElementType::F32, 3.0));
}

TEST_F(T1File, ReadsBudgetsAndStrategies) {
  const Spec spec = load(
      "{",
      R"({"Search": {"Name": "random_sample"}, "Budget": [{"Type": "TuningDuration", "BudgetValue": 5}, {"Type": "ConfigurationFraction", "BudgetValue": 0.25}],)");
  EXPECT_EQ(spec.strategy, "random");
  EXPECT_EQ(spec.budget_s, 5);
  EXPECT_EQ(spec.max_evals, 11);
  EXPECT_EQ(load("{", R"({"Budget": {"Type": "ConfigurationCount", "BudgetValue": "20"},)").max_evals, 20);
  EXPECT_EQ(load("{", R"({"Search": {"Name": "firefly"},)").strategy, "");
  EXPECT_THAT(notes, ElementsAre(HasSubstr("no strategy 'firefly'")));
}

TEST_F(T1File, RepairsDefaultsThatBreakItsConditions) {
  const Spec spec = load("[32]", "128");
  EXPECT_TRUE(space_of(spec).locate(default_config(spec)));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("the defaults are not a legal configuration")));
}

TEST_F(T1File, IgnoresOptionsThatOnlyNvccTakes) {
  const Spec spec = load(R"([""])", R"(["-O3", "-arch", "sm_80", "-DA={1}", "-arch=sm_70"])");
  ASSERT_EQ(spec.options.size(), 1);
  EXPECT_EQ(spec.options[0].expand({}), "-DA={1}");
  EXPECT_EQ(notes.size(), 3);
}

TEST_F(T1File, SplitsOptionsAtSpacesAndKeepsASpecificTarget) {
  const Spec spec =
      load(R"([""])", R"(["-Xptxas -dlcm=cg -D A=1 -DB=unsigned int --extended-lambda", "-std", "c++17",
      "--expt-relaxed-constexpr -Xcompiler -O2", "-gencode arch=compute_90a,code=sm_90a"])");
  EXPECT_THAT(transformed(spec.options, &TextTemplate::text),
              ElementsAre("-Xptxas=-dlcm=cg", "-DA=1", "-DB=unsigned int", "-std=c++17",
                          "-gencode=arch=compute_90a,code=sm_90a"));
  EXPECT_EQ(notes.size(), 3);
}

TEST_F(T1File, DefinesTheMacrosOfOtherTunersThatTheSourceLacks) {
  const auto macros_for = [&](const std::string& source) {
    dir.write("blur.cu", source);
    const Spec spec = from_stored(to_stored(load(blur_t1)));
    Bindings all;
    for (const auto& [name, value] : spec.defines)
      all.set(name,
              value.evaluate(make_scope(spec, typical_gpu(90), default_problem(spec), default_config(spec))));
    return to_text(all);
  };
  EXPECT_EQ(macros_for("#if MAX_THREADS\n#endif\nint f() { return grid_size_x * grid_size_z; }"),
            "MAX_THREADS=256 grid_size_x=11 grid_size_z=1");
  EXPECT_EQ(macros_for("#define MAX_THREADS 8\nint f(int grid_size_x) { return grid_size_x + MAX_THREADS; }"),
            "");
  EXPECT_EQ(macros_for("const int MAX_THREADS = 8, x = MAX_THREADS;"), "");
}

TEST_F(T1File, ThresholdsMeanWhatTheyDoToKtt) {
  const auto tolerance = [&](const std::string& keys) {
    const Spec spec = load(R"("Stream": null)",
                           R"("ReferenceArguments": [{"TargetName": "out", "FillValue": 1)" + keys + "}]");
    const auto [absolute, relative, total] = from_stored(to_stored(spec)).arguments[0].tolerance.value();
    return transformed(std::array{absolute, relative, total},
                       [](const Expression& each) { return each.empty() ? 0 : each.number({}); });
  };
  EXPECT_THAT(tolerance(""), ElementsAre(1e-4, 0, 0));
  EXPECT_THAT(tolerance(R"(, "ValidationMethod": "AbsoluteDifference", "ValidationThreshold": 2)"),
              ElementsAre(0, 0, 2));
  EXPECT_THAT(tolerance(R"(, "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 2)"),
              ElementsAre(1e-4, 2, 0));
}

TEST_F(T1File, FillsATemplateFromItsTypeNamesAndNamesItselfInARefusal) {
  const Spec spec = load(R"("Stream": null)", R"("KernelTypeNames": ["float", "unsigned int"])");
  EXPECT_EQ(default_job(spec).timed.at(0).kernel, "blur<float, unsigned int>");
  EXPECT_EQ(spec.name, "blur");
  EXPECT_THAT(load(R"("CUDA")", R"("OpenCL")").unsupported, HasSubstr("t1.json"));
}

TEST_F(T1File, PutsParametersIntoTemplateArguments) {
  dir.write("blur.cu", "template <int taps> __global__ void blur() {}");
  const Spec spec = load(R"("blur")", R"("blur<taps>")");
  EXPECT_EQ(spec.name, "blur");
  EXPECT_EQ(default_job(spec).timed.at(0).kernel, "blur<3>");
  EXPECT_FALSE(spec.parameters[2].macro);
}

TEST_F(T1File, ItsSpaceReadsWhereItsKernelCannotRun) {
  const std::vector<Mistake> mistakes{
      {R"("CUDA")", R"("OpenCL")", "its language is OpenCL"},
      {"blur.cu", "gone.cu", "KernelFile: there is no file 'gone.cu'"},
      {R"("Random")", R"("BinaryHDF")", "the fill type BinaryHDF is not supported"},
      {R"("uint16")", R"("float4")", "a scalar of this type is not supported"},
      {"258", "70000", "70000 does not fit the type u16"},
      {"max(taps)", "taps", "cannot use 'taps'"},
      {R"("X": "bx")", R"("X": "block_x")", "LocalSize.X: unknown name 'block_x'"},
      {"AccessType", "AccesType", "did you mean 'AccessType'?"},
  };
  for (const auto& [old_part, new_part, message] : mistakes) {
    const Spec spec = load(old_part, new_part);
    EXPECT_THAT(spec.unsupported, HasSubstr(std::string{message}));
    EXPECT_EQ(space_of(spec).valid(), 44);
  }
}

TEST_F(T1File, RefusesMistakesInItsSpace) {
  const std::vector<Mistake> mistakes{
      {"Conditions", "Condition",
       ":9:5: ConfigurationSpace: unknown key 'Condition'; did you mean 'Conditions'?"},
      {"ConfigurationSpace", "ConfigSpace", "the key 'ConfigurationSpace' is missing"},
      {"Values", "values", "did you mean 'Values'?"},
      {"[3, 5]", "[3, 5.5]", "TuningParameters[2].Values: 5.5 is not a value of the type int"},
      {R"("Name": "by")", R"("Name": "bx")", "the name 'bx' is already taken"},
      {"<= MAX_THREADS", "<= MAX_THREAD", "did you mean 'MAX_THREADS'?"},
      {"<= MAX_THREADS", "< 0", "bx * by < 0"},
      {"<= MAX_THREADS", "// (taps - 3)", "Conditions[0].Expression: division by zero"},
      {"range(4)", "range(10**9)", "longer than 1000000"},
  };
  for (const Mistake& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { space_of(load(mistake.old_part, mistake.new_part)); }),
                HasSubstr(std::string{mistake.message}));
  }
}

TEST_F(T1File, ThePublicSamplesHaveTheirKnownCounts) {
  if (!std::filesystem::exists(samples_dir() / "t1")) GTEST_SKIP() << "the public T1 files are not here";
  const std::map<std::string, std::pair<double, double>> counts{
      {"convolution_milo", {10'240, 4'362}}, {"dedispersion_milo", {22'272, 11'130}},
      {"gemm_milo", {663'552, 116'928}},     {"hotspot_milo", {4'440'000, 82'984}},
      {"GEMM-CAFF", {20'736, 10'312}},       {"hotspot-CAFF", {22'200'000, 349'853}}};
  for (const auto& [name, expected] : counts) {
    const Space space = space_of(load_spec(samples_dir() / "t1" / (name + ".json")));
    EXPECT_EQ(std::pair(space.cartesian(), space.valid()), expected) << name;
  }
  EXPECT_THAT(refusal([] { load_spec(samples_dir() / "t1/Scan-CAFF.json"); }),
              HasSubstr("line 78, column 9"));
}

}  // namespace
}  // namespace warptune::testing
