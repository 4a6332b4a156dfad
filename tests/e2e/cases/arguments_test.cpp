// Arguments other than numbers and plain arrays. Expected outputs are written out here.

#include "tests/e2e/cases/any_device.hpp"

namespace warptune::testing {
namespace {

class Arguments : public AnyDevice {
 protected:
  /// Writes a spec for a kernel of arguments.cu, which one block of eight threads runs.
  std::string spec_of(const char* kernel, const Json& arguments, const Json& patch = Json::object()) const {
    Json json{{"name", kernel},
              {"source", source_dir() / "tests/e2e/kernels/arguments.cu"},
              {"parameters", {{"MODE", {0, 1}}}},
              {"arguments", arguments}};
    json["launches"] = {{{"kernel", kernel}, {"grid", 1}, {"block", 8}}};
    json.merge_patch(patch);
    return folder.write("spec.json", json.dump());
  }

  /// Returns the argument `out`, which must come to hold these values.
  Json expecting(const std::vector<float>& values) const {
    folder.write("expected.bin",
                 {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
    return R"({"name": "out", "role": "output", "type": "f32", "count": 8, "expected": "expected.bin"})"_json;
  }

  /// The members are not in the source's order.
  Json struct_arguments() const {
    Json arguments = R"([
      {"name": "settings", "fields": [
        {"name": "range", "fields": [{"name": "low", "type": "f32", "value": 3}, {"name": "high", "type": "f32", "value": 4}]},
        {"name": "mode", "type": "i8", "value": 1}, {"name": "gain", "type": "f64", "value": 2},
        {"name": "taps", "type": "i32", "value": [5, 0, 6]}]},
      {"name": "shift", "type": "float2", "value": [3, 4]}, {"name": "size", "type": "dim3", "value": [4, 2, 1]}])"_json;
    arguments[0]["fields"].push_back(expecting({1, 2, 3, 4, 5, 6, 7, 8}));
    return arguments;
  }

  const Json one_mode = R"({"parameters": {"MODE": [0]}})"_json;
  const Json particles = R"([{"name": "particles", "role": "inout", "count": 8, "fields": [
    {"name": "kind", "type": "i8"}, {"name": "position", "type": "f32", "count": 2},
    {"name": "hits", "type": "i32", "fill": {"random": [0, 100]}}]}])"_json;
};
WARPTUNE_ON_SUITE_TARGET(Arguments);

TEST_P(Arguments, ANestedStructIsLaidOutByTheCompiler) {
  const Json outcome = tune(spec_of("from_struct", struct_arguments()));
  EXPECT_EQ(outcome["winner"]["config"]["MODE"], 0);
  EXPECT_TRUE(failed_as(result_for("MODE=1"), Status::WrongOutput, "'settings.out'"));
}

TEST_P(Arguments, AMemberOfTheWrongTypeOrNameIsRefused) {
  Json arguments = struct_arguments();
  arguments[0]["fields"][2]["type"] = "f32";
  EXPECT_THAT(run({"check", spec_of("from_struct", arguments)}).out,
              HasSubstr("the field 'gain' of argument 1"));
  arguments = struct_arguments();
  arguments[0]["fields"][2]["name"] = "gian";
  EXPECT_EQ(run({"check", spec_of("from_struct", arguments)}).status, 1);
}

TEST_P(Arguments, EachFieldOfAnArrayOfStructsIsComparedAsItsOwnType) {
  tune(spec_of("move", particles, R"({"parameters": {"MODE": [0, 1, 2, 3]}})"_json));
  EXPECT_EQ(result_for("MODE=1").status, Status::Ok);
  EXPECT_TRUE(failed_as(result_for("MODE=2"), Status::WrongOutput, "position"));
  EXPECT_TRUE(failed_as(result_for("MODE=3"), Status::WrongOutput, "hits"));
}

TEST_P(Arguments, TheFieldsOfAnArrayOfStructsAreCheckedAgainstTheCompiler) {
  Json arguments = particles;
  arguments[0]["fields"][1]["count"] = 3;
  EXPECT_THAT(run({"check", spec_of("move", arguments)}).out, HasSubstr("items of 16 bytes"));
}

TEST_P(Arguments, ATextureReadsLinearMemory) {
  const Json arguments{
      expecting({7, 6, 5, 4, 3, 2, 1, 0}),
      R"({"name": "in", "role": "input", "type": "f32", "count": 8, "fill": {"index": "i"}})"_json,
      R"({"name": "line", "role": "texture", "of": "in"})"_json};
  EXPECT_EQ(tune(spec_of("fetch", arguments, one_mode))["failed"], 0);
}

TEST_P(Arguments, ATextureOver2dMemoryFollowsItsFilterAndAddressModes) {
  const Json arguments{
      expecting({9.5, 10.5, 11.5, 12.5, 13.5, 14.5, 7.5, 0}),
      R"({"name": "in", "role": "input", "type": "f32", "count": 24, "fill": {"index": "i"}})"_json,
      R"({"name": "image", "role": "texture", "of": "in", "shape": [8, 3], "filter": "{FILTER}", "address": "{ADDRESS}"})"_json};
  const Json outcome = tune(spec_of("sample", arguments, R"({"parameters": {"MODE": [0],
    "FILTER": {"values": ["linear", "point"], "macro": false}, "ADDRESS": {"values": ["border", "clamp"], "macro": false}}})"_json));
  EXPECT_EQ(outcome["winner"]["config"], R"({"ADDRESS": "border", "FILTER": "linear", "MODE": 0})"_json);
  EXPECT_EQ(outcome["failed"], 3);
}

TEST_P(Arguments, EightBitFloatsAreFilledAndComparedAsNumbers) {
  for (const char* type : {"e4m3", "e5m2"}) {
    const Json arguments{
        {{"name", "out"}, {"role", "output"}, {"type", type}, {"count", 8}},
        {{"name", "in"}, {"role", "input"}, {"type", type}, {"count", 8}, {"fill", {{"constant", 0.5}}}}};
    const Json outcome = tune(spec_of("copy_bytes", arguments));
    EXPECT_EQ(outcome["failed"], 1) << type;
    EXPECT_THAT(outcome["failures"].dump(), HasSubstr("not 0.5"));
  }
}

TEST_P(Arguments, ComplexNumbersArePairsAndBoolsAreZeroOrOne) {
  const Json arguments = R"([{"name": "out", "role": "output", "type": "c64", "count": 8},
    {"name": "in", "role": "input", "type": "complex64", "count": 8}, {"name": "mask", "role": "input", "type": "bool", "count": 8}])"_json;
  EXPECT_EQ(tune(spec_of("conjugate_where", arguments))["winner"]["config"]["MODE"], 0);
  EXPECT_EQ(result_for("MODE=1").status, Status::WrongOutput);
}

TEST_P(Arguments, AMemsetClearsAnOutputAndALengthMayFollowAParameter) {
  const Json arguments{
      expecting(std::vector<float>(8, 2)),
      R"({"name": "padded", "role": "input", "type": "f32", "count": "8 * PITCH", "fill": {"constant": 2}})"_json,
      R"({"name": "pitch", "type": "i32", "value": "PITCH"})"_json};
  const Json outcome = tune(spec_of("accumulate", arguments, R"({
    "parameters": {"MODE": [0], "PITCH": {"values": [1, 5000], "macro": false}, "CLEAR": {"values": [true, false], "macro": false}},
    "launches": [{"memset": "out", "when": "CLEAR"}, {"kernel": "accumulate", "grid": 1, "block": 8}]})"_json));
  EXPECT_EQ(result_for("CLEAR=true,PITCH=5000").status, Status::Ok);
  EXPECT_EQ(outcome["failed"], 2);
}

}  // namespace
}  // namespace warptune::testing
