#include <cstdlib>
#include <cstring>

#include "db/base/utf8.hpp"
#include "db/lookup/c_boundary.hpp"
#include "db/spec/format/spec_writer.hpp"
#include "db/spec/load/disk_folder.hpp"
#include "db/spec/load/load.hpp"
#include "db/spec/starter/signature_json.hpp"
#include "db/store/config_json.hpp"
#include "db/text/text_file.hpp"
#include "tuner/tune_library/tune_call.hpp"

using warptune::require_argument;

namespace {

/// Runs `work`, and hands the text that it returns, if any, to the caller.
template <class Work>
warptune_status answer_with(char** text, const Work& work) noexcept {
  if (text != nullptr) *text = nullptr;
  try {
    const std::optional<std::string> answer = work();
    if (text == nullptr || !answer) return WARPTUNE_OK;
    *text = strdup(warptune::replace_invalid_utf8(*answer, "?").c_str());
    if (*text == nullptr) throw std::bad_alloc();
    return WARPTUNE_OK;
  } catch (const warptune::Interrupted&) {
    warptune::status_of_current_exception();
    return WARPTUNE_CANCELLED;
  } catch (...) {
    return warptune::status_of_current_exception();
  }
}

}  // namespace

const char* warptune_tune_last_error(void) { return warptune::last_error_message(); }

void warptune_tune_free(char* text) { std::free(text); }

warptune_status warptune_tune(const char* db_path, const warptune_request* request,
                              const warptune_tuning* tuning, char** result_json) {
  return answer_with(result_json, [&] {
    return warptune::TuneCall(request, tuning).tune(db_path != nullptr ? db_path : "");
  });
}

warptune_status warptune_verify(const warptune_request* request, const warptune_tuning* tuning,
                                const char* config_json, char** failure) {
  return answer_with(failure, [&] {
    require_argument(config_json != nullptr && failure != nullptr,
                     "the configuration or the place for its failure is null");
    const std::optional<warptune::Config> config = warptune::config_from_json(config_json);
    if (!config)
      throw warptune::InputError("the configuration is not a JSON object of numbers, booleans and strings");
    return warptune::TuneCall(request, tuning).verify(*config);
  });
}

warptune_status warptune_spec_json(const char* spec, char** json) {
  return answer_with(json, [&] {
    require_argument(spec != nullptr, "the spec is null");
    return warptune::write_spec(warptune::load_spec(spec));
  });
}

warptune_status warptune_signature_json(const char* source_json, const char* kernel, char** json) {
  return answer_with(json, [&] {
    require_argument(source_json != nullptr, "the source is null");
    constexpr const char* place = "the spec";
    const warptune::JsonNode tree = warptune::parse_json(source_json, place);
    return warptune::signature_json({tree, place}, warptune::DiskFolder(place),
                                    kernel != nullptr ? kernel : "");
  });
}
