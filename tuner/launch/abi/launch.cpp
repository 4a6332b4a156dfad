#include "db/lookup/c_boundary.hpp"
#include "tuner/launch/dispatcher.hpp"

using warptune::guarded;
using warptune::require_argument;

struct warptune_launcher {
  warptune::Dispatcher dispatcher;
  std::string answer_json;
};

const char* warptune_launch_last_error(void) { return warptune::last_error_message(); }

warptune_status warptune_launcher_create(const char* db_path, const warptune_request* request,
                                         warptune_launcher** launcher) {
  return guarded([&] {
    require_argument(launcher != nullptr, "the place for the launcher is null");
    *launcher = nullptr;
    warptune::check_request(request);
    *launcher =
        new warptune_launcher{{warptune::databases_at(db_path), warptune::to_lookup_request(*request)}};
  });
}

warptune_status warptune_launcher_refresh(warptune_launcher* launcher, int* changed) {
  return guarded([&] {
    if (changed != nullptr) *changed = 0;
    require_argument(launcher != nullptr, "the launcher is null");
    if (launcher->dispatcher.refresh() && changed != nullptr) *changed = 1;
  });
}

warptune_status warptune_launcher_set_device(warptune_launcher* launcher, int device) {
  return guarded([&] {
    require_argument(launcher != nullptr, "the launcher is null");
    launcher->dispatcher.set_device(warptune::optional_device(device));
  });
}

warptune_status warptune_launcher_set_rule(warptune_launcher* launcher, warptune_rule rule, void* context) {
  return guarded([&] {
    require_argument(launcher != nullptr && rule != nullptr, "the launcher or the rule is null");
    launcher->dispatcher.set_rule(rule, context);
  });
}

warptune_status warptune_launcher_choose(warptune_launcher* launcher, const int64_t* dimensions,
                                         size_t dimension_count) {
  return guarded([&] {
    require_argument(launcher != nullptr, "the launcher is null");
    require_argument(dimensions != nullptr || dimension_count == 0, "the dimensions are null");
    launcher->dispatcher.choose({dimensions, dimension_count});
  });
}

void warptune_launcher_destroy(warptune_launcher* launcher) { delete launcher; }

warptune_status warptune_launch(warptune_launcher* launcher, const int64_t* dimensions,
                                size_t dimension_count, const warptune_argument* arguments,
                                size_t argument_count, void* stream) {
  return warptune_launch_parts(launcher, WARPTUNE_PART_TIMED, dimensions, dimension_count, arguments,
                               argument_count, stream);
}

warptune_status warptune_launch_parts(warptune_launcher* launcher, unsigned parts, const int64_t* dimensions,
                                      size_t dimension_count, const warptune_argument* arguments,
                                      size_t argument_count, void* stream) {
  return guarded([&] {
    require_argument(launcher != nullptr, "the launcher is null");
    require_argument(parts != 0 && parts <= WARPTUNE_PART_ALL, "parts is not a set of warptune_part");
    require_argument(dimensions != nullptr || dimension_count == 0, "the dimensions are null");
    require_argument(arguments != nullptr || argument_count == 0, "the arguments are null");
    launcher->dispatcher.launch(parts, {dimensions, dimension_count}, {arguments, argument_count},
                                static_cast<CUstream>(stream));
  });
}

const char* warptune_launcher_answer_json(warptune_launcher* launcher) {
  if (launcher == nullptr) return "";
  const warptune::Choice* choice = launcher->dispatcher.latest_choice();
  if (choice == nullptr || guarded([&] { launcher->answer_json = to_json(*choice); }) != WARPTUNE_OK)
    return "";
  return launcher->answer_json.c_str();
}
