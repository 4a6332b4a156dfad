#include <set>

#include "db/spec/format/builtin.hpp"
#include "db/spec/format/spec_keys.hpp"
#include "db/spec/format/spec_writer.hpp"
#include "db/spec/format/stored_spec.hpp"
#include "db/spec/load/load.hpp"
#include "db/spec/starter/starter.hpp"
#include "db/text/text_file.hpp"
#include "tests/spec/spec_fixtures.hpp"
#include "tests/support/places.hpp"

namespace warptune::testing {
namespace {

class SpecFile : public ::testing::Test {
 protected:
  SpecFile() { dir.write("scale.cu", "__global__ void scale() {}\n"); }

  Spec load(std::string_view text) const { return load_spec(dir.write("my.json", text)); }
  Spec load_with(std::string_view members) const {
    return load(edited(scale_spec, "{", "{" + std::string{members} + ","));
  }

  ScratchDir dir;
};

TEST_F(SpecFile, GivesTheJobThatItDescribes) {
  const Spec spec = load(scale_spec);
  EXPECT_EQ(to_text(default_config(spec)), "ITEMS=2 THREADS=64");
  EXPECT_EQ(to_text(spec.sizes.at(0)), "n=1000,type=f32");
  EXPECT_EQ(spec.reference.kind, Reference::Kind::Default);
  const Job job = default_job(spec);
  EXPECT_EQ(job.buffers.at(1).bytes(), 4000);
  EXPECT_THAT(job.timed.at(0).grid, ElementsAre(8, 1, 1));
  EXPECT_THAT(job.timed.at(0).block, ElementsAre(64, 1, 1));
  EXPECT_EQ(job.timed.at(0).operands.size(), 3);
}

TEST_F(SpecFile, ReadsTheSameHoweverItWasSaved) {
  const StoredSpec clean = to_stored(load(scale_spec));
  std::string crlf, utf16 = "\xFF\xFE";
  for (const char c : scale_spec) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (const char c : crlf) utf16 += {c, '\0'};
  const std::string commented =
      "// A header\n" + edited(edited(scale_spec, "128]", "128, /* or 256 */ ]"), "}]\n}", "},],\n} // end");
  const std::string quoted =
      edited(edited(edited(scale_spec, "1000", R"("1000")"), "[64, 128]", R"(["64", " 128 "])"), "[1, 9]",
             R"(["1", "9"])");
  for (const std::string& text :
       {"\xEF\xBB\xBF" + crlf, utf16, commented, quoted, edited(scale_spec, "1000", "1e3")})
    EXPECT_EQ(to_stored(load(text)), clean) << text;

  write_text_file(dir / "packed.json.gz", scale_spec);
  EXPECT_EQ(to_stored(load_spec(dir / "packed.json.gz")), clean);
}

TEST_F(SpecFile, TakesAnyNamesAndPaths) {
  dir.write("größe 2/mein kern.cu", "// é\n");
  dir.write("größe 2/spec.json",
            edited(edited(scale_spec, R"("name": "scale",)", R"("description": "\u00e9\ud83d\ude00",)"),
                   "scale.cu", "mein kern.cu"));
  const Spec spec = load_spec(dir / "größe 2");
  EXPECT_EQ(spec.name, "größe 2");
  EXPECT_EQ(spec.description, "é😀");
  EXPECT_EQ(spec.files.at("mein kern.cu"), "// é\n");

  std::filesystem::create_symlink(dir / "größe 2/spec.json", dir / "link.json");
  EXPECT_EQ(load_spec(dir / "link.json").files, spec.files);
}

TEST_F(SpecFile, NamesThePlaceAndTheCauseOfEachMistake) {
  const std::vector<Mistake> mistakes{
      {R"("constraints")", R"("constraint")", ":8:3: unknown key 'constraint'; did you mean 'constraints'?"},
      {R"("default")", R"("defualt")", "parameters.ITEMS: unknown key 'defualt'; did you mean 'default'?"},
      {R"("name": "scale",)", R"("source": "a.cu",)", ":3:3: duplicate key 'source', first given on line 2"},
      {R"("scale",)", R"("scale")", ":3:3: not valid JSON at line 3, column 3: expected ',' or '}'"},
      {R"("scale.cu")", R"("src\kernel.cu")", "write \\\\ for a backslash"},
      {R"("scale.cu")", R"("scal.cu")", ":3:3: source: there is no file 'scal.cu'"},
      {R"("source": "scale.cu",)", "", ":1:1: the key 'source' is missing"},
      {"1000", "1000.5", ":4:18: dimensions.n: expected an integer but found 1000.5"},
      {"1000", "0", "expected at least 1"},
      {"1000", "99999999999999999999", "dimensions.n: overflow"},
      {"[64, 128]", "[64, 1e999]", "parameters.THREADS[1]: overflow"},
      {"[64, 128]", "[64, 128, 64.0]", "64.0 is listed twice"},
      {"[64, 128]", "[]", "parameters.THREADS: the space is empty"},
      {"range(3)", "range(64)", "parameters.ITEMS.values: overflow"},
      {"range(3)", "range(n)", "unknown name 'n'"},
      {R"("default": 2)", R"("default": 3)", "ITEMS cannot be 3 (its values are 1, 2, 4)"},
      {R"("f64")", "64", "labels.type[1]: a label's value cannot be a number"},
      {R"("span":)", R"("n":)", "derived.n: the name 'n' is already taken"},
      {R"("span":)", R"("in":)", "'in' cannot be a name"},
      {"THREADS * ITEMS", "span + 1", "derived.span: unknown name 'span'"},
      {"span <= 256", "THREDS <= 256",
       R"(:8:19: constraints[0]: unknown name 'THREDS' in "THREDS <= 256"; did you mean 'THREADS'?)"},
      {"span <= 256", "1 // 0", "constraints[0]: division by zero"},
      {R"("output")", R"("ouptut")", "arguments[0].role: unknown value 'ouptut'; did you mean 'output'?"},
      {R"("output")", R"("input")", "nothing can be verified"},
      {R"("input")", R"("output")", "arguments[1].fill: the role 'output' takes no 'fill'; an array that"},
      {R"("derived")", R"("flops": "n * span", "derived")",
       "the same for every candidate, so it cannot use 'span'"},
      {R"("count": "n")", R"("count": 10.5)", "arguments[0].count: expected an integer but got 10.5"},
      {R"("{type}")", R"("flaot")", "unknown type 'flaot'; did you mean 'float'?"},
      {R"("value": "n")", R"("value": 4294967297)",
       "arguments[2].value: 4294967297 does not fit the type i32"},
      {R"("value": "n")", R"("value": 3.7)", "3.7 does not fit the type i32"},
      {R"("name": "in")", R"("name": "out")", "two arguments are named 'out'"},
      {"[1, 9]", "[9, 1]", "the range is empty"},
      {R"("block": "THREADS")", R"("block": [1, 1, 1, 1])", "launches[0].block: more than 3 items"},
      {R"("block")", R"("arguments": ["otu"], "block")", "there is no argument 'otu'; did you mean 'out'?"},
      {R"("block")", R"("swap": ["out", "n"], "block")", "launches[0].swap[1]: 'n' is not an array"},
      {R"("derived")", R"("reference": "files", "derived")", "every output needs an 'expected' file"},
      {R"("derived")", R"("sizes": ["type=f16"], "derived")", "sizes[0]: bad size"},
      {R"("derived")", R"("variants": {"v": {"ITEM": 1}}, "derived")", "did you mean 'ITEMS'?"},
      {R"("derived")", R"("defines": {"ITEMS": 1}, "derived")", "a parameter already defines this macro"},
      {R"("derived")", R"("bytes": "n * ITEMS", "derived")", "cannot use 'ITEMS'"},
      {R"("derived")", R"("tolerance": {"relative": -1}, "derived")", "cannot be negative"},
  };
  for (const auto& [old_part, new_part, message] : mistakes) {
    const std::string text = edited(scale_spec, old_part, new_part);
    EXPECT_THAT(refusal([&] { load(text); }), AllOf(HasSubstr("my.json:"), HasSubstr(std::string{message})));
  }
}

TEST_F(SpecFile, AFaultForSomeValuesStillNamesItsPlace) {
  const Spec spec = load(edited(scale_spec, "ceil_div(n, span)", "n / span"));
  EXPECT_THAT(
      refusal([&] { default_job(spec); }),
      HasSubstr(
          R"(my.json:14:36: launches[0].grid: expected an integer but got 7.8125 in "n / span" with n=1000, span=128)"));
}

TEST_F(SpecFile, RefusesInputThatExceedsItsLimits) {
  EXPECT_THAT(refusal([&] { load(std::string(100'000, '[')); }), HasSubstr("more than 64 levels"));
  write_text_file(dir / "bomb.json.gz", std::string(max_spec_bytes + 1, ' '));
  EXPECT_THAT(refusal([&] { load_spec(dir / "bomb.json.gz"); }),
              AllOf(HasSubstr("bomb.json.gz"), HasSubstr("MiB")));
  std::string many;
  for (int i = 0; i < 300; ++i) many += "\"p" + std::to_string(i) + "\": [1],";
  EXPECT_THAT(refusal([&] { load(edited(scale_spec, R"("THREADS")", many + R"("THREADS")")); }),
              HasSubstr("more than 256 parameters"));
}

TEST_F(SpecFile, SaysWhatANameThatIsNoSpecMightBe) {
  EXPECT_THAT(refusal([] { load_spec("tranpose"); }), HasSubstr("did you mean 'transpose'?"));
  EXPECT_THAT(refusal([&] { load_spec(dir / "scale.cu"); }), HasSubstr("warptune init"));
  EXPECT_THAT(refusal([&] { load(R"({"results": []})"); }), HasSubstr("warptune import"));
  EXPECT_THAT(refusal([&] { load(""); }), HasSubstr("the file ends"));
}

TEST_F(SpecFile, AnOutputHasAToleranceOnlyIfTheSpecGivesOne) {
  EXPECT_FALSE(load(scale_spec).arguments[0].tolerance);

  const Tolerance stated = load_with(R"("tolerance": {"absolute": 0.5})").arguments[0].tolerance.value();
  EXPECT_EQ(stated.absolute.number({}), 0.5);
  EXPECT_TRUE(stated.relative.empty());
}

TEST_F(SpecFile, GathersHeadersAsACompilerWouldFindThem) {
  dir.write("k/scale.cu",
            "#include \"sub/a.h\"\n# include <lib.h>\n#include \"cuda_fp16.h\"\n// #include \"b.h\"\n");
  dir.write("k/b.h", "unused");
  dir.write("k/sub/a.h", "#include \"b.h\"\n#include \"../../up.h\"\n");
  dir.write("k/sub/b.h", "#include \"./a.h\"\n");
  dir.write("k/inc/lib.h", "#include \"up.h\"\n");
  dir.write("up.h", "1");
  dir.write("other/up.h", "2");
  dir.write("cuda/cuda_runtime.h", "");
  dir.write("cuda/cuda_fp16.h", "");
  const Spec spec = load_spec(
      dir.write("k/spec.json",
                edited(scale_spec, "{",
                       R"({"include_dirs": ["inc"], "options": ["-I", "../other", "-I../cuda", "-DX"],)")));
  const std::map<std::string, std::string> expected{
      {"scale.cu",
       "#include \"sub/a.h\"\n# include \"inc/lib.h\"\n#include \"cuda_fp16.h\"\n// #include \"b.h\"\n"},
      {"sub/a.h", "#include \"sub/b.h\"\n#include \"external/2/up.h\"\n"},
      {"sub/b.h", "#include \"sub/a.h\"\n"},
      {"inc/lib.h", "#include \"external/up.h\"\n"},
      {"external/up.h", "#line 1 \"../other/up.h\"\n2"},
      {"external/2/up.h", "#line 1 \"../up.h\"\n1"}};
  EXPECT_EQ(spec.files, expected);
  EXPECT_EQ(write_options(spec.options).text(), R"(["-DX"])");
}

TEST_F(SpecFile, RefusesASourceThatOverridesAParameter) {
  for (const char* source :
       {"\n\n#define ITEMS 4\n", "#ifndef K_H\n#define K_H\n#define ITEMS 4\n#endif\n"}) {
    dir.write("scale.cu", source);
    EXPECT_THAT(refusal([&] { load(scale_spec); }),
                HasSubstr("parameters.ITEMS: scale.cu:3 defines ITEMS itself"));
  }
  dir.write("scale.cu", "#ifndef ITEMS\n#define ITEMS 4\n#endif\n/*\n#define THREADS 1\n*/");
  EXPECT_TRUE(load(scale_spec).parameters[1].macro);
}

TEST_F(SpecFile, ATemplateArgumentIsNotAlsoAMacro) {
  dir.write("scale.cu", "template <typename T, int ITEMS> __global__ void scale() {}");
  const Spec spec = load(edited(scale_spec, R"("kernel": "scale")", R"("kernel": "scale<float, {ITEMS}>")"));
  EXPECT_TRUE(spec.parameters[0].macro);
  EXPECT_FALSE(spec.parameters[1].macro);
}

TEST_F(SpecFile, TheFingerprintCoversWhatDecidesAResult) {
  dir.write("scale.cu", "#include \"a.h\"\n");
  dir.write("a.h", "1");
  const std::string before = fingerprint(load(scale_spec));
  const auto change = [&](const Spec& spec) { return fingerprint_difference(before, fingerprint(spec)); };
  EXPECT_EQ(fingerprint(load(edited(edited(scale_spec, "128]", "128, 256]"), "<= 256", "<= 512"))), before);
  EXPECT_EQ(fingerprint(load_with(R"("description": "x", "sizes": [5.0, {"n": 1e3}])")), before);
  EXPECT_EQ(change(load_with(R"("options": ["--use_fast_math"])")), "the options changed");
  EXPECT_EQ(change(load_with(R"("defines": {"X": 1})")), "the definitions changed");
  EXPECT_EQ(change(load_with(R"("reference": "none")")), "the reference changed");
  EXPECT_EQ(change(load(edited(scale_spec, "[1, 9]", "[1, 8]"))), "the arguments changed");
  EXPECT_EQ(change(load(edited(scale_spec, "n, span", "n, 1"))), "the launches changed");
  dir.write("a.h", "2");
  EXPECT_EQ(change(load(scale_spec)), "an included header changed");
  dir.write("scale.cu", "#include \"a.h\"\n;");
  EXPECT_EQ(change(load(scale_spec)), "the source and an included header changed");
}

// A change here would make every result that users have stored stale.
TEST_F(SpecFile, TheFingerprintStaysTheSameAcrossReleases) {
  EXPECT_EQ(fingerprint(load(scale_spec)), "4aca966f-99aa06d3-39347ff4-41b9dff5-eb9ffa34-94001b0a-992ebd55");
}

TEST_F(SpecFile, DataFilesCountByTheirContents) {
  const auto with_data = [&](const std::string& name, std::string_view bytes) {
    dir.write(name, bytes);
    return fingerprint(load(edited(scale_spec, R"("random": [1, 9])", R"("file": ")" + name + '"')));
  };
  EXPECT_EQ(with_data("a.bin", "1"), with_data("b.bin", "1"));
  EXPECT_NE(with_data("a.bin", "1"), with_data("a.bin", "2"));
}

TEST_F(SpecFile, IsUnchangedByStoringAndLoading) {
  for (const char* name : {"k.cu", "p.h", "o.npy", "f"}) dir.write(name, "\t\"\\\n");
  std::vector<Spec> specs{load(contents_of(source_dir() / "tests/fuzz/seeds/spec/every_key.json"))};
  for (const std::string& name : builtin_names()) specs.push_back(builtin_spec(name).value());
  ASSERT_GT(specs.size(), 1);
  for (const Spec& spec : specs) {
    const StoredSpec stored = to_stored(spec);
    const Spec back = from_stored(stored);
    EXPECT_EQ(to_stored(back), stored);
    EXPECT_EQ(back.files, spec.files);
    EXPECT_EQ(back.sizes, spec.sizes);
    EXPECT_EQ(back.check_sizes, spec.check_sizes);
    EXPECT_EQ(macros(back, default_scope(back)), macros(spec, default_scope(spec)));
    EXPECT_EQ(default_job(back).timed.at(0).grid, default_job(spec).timed.at(0).grid);
    EXPECT_TRUE(from_stored({stored.kernel, "", stored.rules, ""}).files.empty());
  }
}

TEST_F(SpecFile, AStoredSpecFromALaterReleaseIsNewerNotDamaged) {
  const std::string rules = to_stored(load(scale_spec)).rules;
  const auto reading = [&](const char* before, const char* after) {
    return [=] { from_stored({"scale", "", edited(rules, before, after), ""}); };
  };
  const auto is_newer = [](const char* word) {
    return ::testing::ThrowsMessage<NewerSpecError>(
        ::testing::AllOf(HasSubstr("upgrade warptune"), HasSubstr(word)));
  };
  EXPECT_THAT(reading("{", R"({"format_version":2,)"), is_newer("unknown key 'format_version')"));
  EXPECT_THAT(reading(R"("grid")", R"("later":1,"grid")"), is_newer("launches[0]: unknown key 'later'"));
  EXPECT_THAT(reading(R"("input")", R"("later")"), is_newer("unknown value 'later'"));
  EXPECT_THAT(reading(R"("{type}")", R"("f3")"), is_newer("unknown type 'f3'"));
  EXPECT_THAT(refusal(reading("{", "{{")), ::testing::Not(HasSubstr("upgrade")));
}

TEST_F(SpecFile, ASyntaxErrorPointsAtItsCharacter) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"é": tiled})",
       ":1:7: not valid JSON at line 1, column 7: expected a JSON value (text goes in double"},
      {R"({"a": 4*n})", "column 7: expected a JSON value (text goes in double quotes), but found '4*n'"},
      {R"({"a": -Infinity})", "found '-Infinity'"},
      {"{\n\"a\": \"é\\q\"}", "line 2, column 8: an unknown escape"},
      {"{\"a\": \"b\n}", "line 1, column 9: this string is not closed"}};
  for (const auto& each : cases) EXPECT_THAT(refusal([&] { load(each.first); }), HasSubstr(each.second));
}

TEST(SpecSchema, HasTheKeysAndWordsThatTheReaderTakes) {
  using Words = std::set<std::string>;
  const JsonNode tree = parse_json(spec_schema(), "schema");
  const Field root{tree, "schema"};
  const auto set_of = [](std::span<const std::string_view> words) {
    return Words(words.begin(), words.end());
  };
  const auto defined = [&](std::string_view name) { return root.at("definitions").at(name); };
  const auto keys_of = [](const Field& object) {
    EXPECT_FALSE(object.at("additionalProperties").flag());
    Words keys;
    for (const Field& member : object.members_of("properties")) keys.insert(member.key());
    return keys;
  };
  const auto choices_of = [](const Field& property) {
    Words words;
    for (const Field& word :
         (property.find("anyOf") ? property.items_of("anyOf")[0] : property).items_of("enum"))
      words.insert(word.text());
    return words;
  };
  EXPECT_EQ(keys_of(root), set_of(spec_keys::spec));
  EXPECT_EQ(keys_of(defined("parameter")), set_of(spec_keys::parameter));
  EXPECT_EQ(keys_of(defined("argument")), set_of(spec_keys::argument));
  EXPECT_EQ(keys_of(defined("fill")), set_of(spec_keys::fill));
  EXPECT_EQ(keys_of(defined("tolerance")), set_of(spec_keys::tolerance));
  EXPECT_EQ(keys_of(defined("launch")), set_of(spec_keys::launch));
  EXPECT_EQ(keys_of(defined("reference")), set_of(spec_keys::reference));
  EXPECT_EQ(keys_of(defined("search")), set_of(spec_keys::search));
  EXPECT_EQ(choices_of(defined("argument").at("properties").at("role")), set_of(spec_keys::roles));
  EXPECT_EQ(choices_of(defined("argument").at("properties").at("fill")), set_of(spec_keys::fill_words));
  EXPECT_EQ(choices_of(root.at("properties").at("reference")), set_of(spec_keys::reference_words));
}

}  // namespace
}  // namespace warptune::testing
