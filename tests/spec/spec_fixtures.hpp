#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "db/base/error.hpp"
#include "db/spec/job.hpp"

namespace warptune::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// The message of the InputError that `work` throws, or "accepted".
template <class Work>
std::string refusal(const Work& work) {
  try {
    work();
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

/// `text` with the first `old_part`, which must be there, replaced.
inline std::string edited(std::string_view text, std::string_view old_part, std::string_view new_part) {
  return std::string{text}.replace(text.find(old_part), old_part.size(), new_part);
}

inline Bindings default_scope(const Spec& spec) {
  return make_scope(spec, typical_gpu(90), default_problem(spec), default_config(spec));
}

inline Job default_job(const Spec& spec) { return make_job(spec, default_scope(spec)); }

/// One change to a good file, and the words that its refusal must hold.
struct Mistake {
  std::string_view old_part, new_part, message;
};

inline constexpr std::string_view scale_spec = R"json({
  "name": "scale",
  "source": "scale.cu",
  "dimensions": {"n": 1000},
  "labels": {"type": ["f32", "f64", "i32"]},
  "parameters": {"THREADS": [64, 128], "ITEMS": {"values": "[2**i for i in range(3)]", "default": 2}},
  "derived": {"span": "THREADS * ITEMS"},
  "constraints": ["span <= 256"],
  "arguments": [
    {"name": "out", "role": "output", "type": "{type}", "count": "n"},
    {"name": "in", "role": "input", "type": "{type}", "count": "n", "fill": {"random": [1, 9]}},
    {"name": "n", "type": "i32", "value": "n"}
  ],
  "launches": [{"kernel": "scale", "grid": "ceil_div(n, span)", "block": "THREADS"}]
})json";

}  // namespace warptune::testing
