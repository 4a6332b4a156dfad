#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <utility>

#include "db/base/words.hpp"
#include "db/lookup/abi/answer.hpp"
#include "db/lookup/c_boundary.hpp"
#include "db/lookup/current_gpu.hpp"
#include "db/model/gpu_names.hpp"

using warptune::guarded;
using warptune::require_argument;

namespace warptune {

/// Caches answers by the bytes of their requests, and counts how often each is given out.
class AnswerCache {
 public:
  /// The caller shares ownership of the answer that find or add returns.
  warptune_answer* find(std::string_view key) {
    const std::shared_lock lock(mutex_);
    const auto found = answers_.find(key);
    return found != answers_.end() ? shared(found->second) : nullptr;
  }

  warptune_answer* add(std::string_view key, Choice choice) {
    Owner answer(new warptune_answer(std::move(choice), log_), warptune_answer_free);
    const std::unique_lock lock(mutex_);
    if (const auto found = answers_.find(key); found != answers_.end()) return shared(found->second);
    // The oldest answer is evicted, so that asking about ever new sizes does not exhaust memory.
    if (keys_.size() >= capacity) {
      answers_.erase(keys_.front());
      keys_.pop_front();
    }
    return shared(answers_.emplace(keys_.emplace_back(key), std::move(answer)).first->second);
  }

  void clear() {
    const std::unique_lock lock(mutex_);
    answers_.clear();
    keys_.clear();
  }

 private:
  static constexpr std::size_t capacity = 1024;

  using Owner = std::unique_ptr<warptune_answer, decltype(&warptune_answer_free)>;

  static warptune_answer* shared(const Owner& answer) {
    answer->owners.fetch_add(1, std::memory_order_relaxed);
    if (answer->counter) answer->counter->count();
    return answer.get();
  }

  const std::shared_ptr<const CallLog> log_ = CallLog::from_environment();
  std::shared_mutex mutex_;
  std::deque<std::string> keys_;  ///< Oldest first.
  std::unordered_map<std::string_view, Owner> answers_;
};

}  // namespace warptune

struct warptune_db {
  explicit warptune_db(const char* path)
      : catalog(warptune::databases_at(path), [this] {
          cache.clear();
          has_reloaded = true;
        }) {}

  warptune::AnswerCache cache;
  /// Guards the members below. It is held until an answer is in the cache, so that the cache never gets one
  /// from a state that has been replaced.
  std::mutex mutex;
  warptune::CatalogHandle catalog;
  bool has_reloaded = false;                                     ///< Since the last warptune_refresh.
  std::map<int, std::pair<warptune::Gpu, std::string>> devices;  ///< Each with its driver's version.
};

namespace {

/// Writes a mask of the fields that the request gives, and then only those, because most requests give few.
void write_key(fmt::memory_buffer& key, const warptune_request& request, bool plain_launches_only,
               std::optional<int> device) {
  const auto append_numbers = [&](const std::int64_t* numbers, std::size_t count) {
    key.append(reinterpret_cast<const char*>(numbers), reinterpret_cast<const char*>(numbers + count));
  };
  std::uint16_t given = plain_launches_only ? 1 : 0;
  const auto add_to_mask = [&](bool is_given) {
    given = static_cast<std::uint16_t>(2 * given + (is_given ? 1 : 0));
    return is_given;
  };
  key.resize(sizeof given);
  for (const std::int64_t number : {request.alignment, std::int64_t{request.arch},
                                    std::int64_t{request.accept}, std::int64_t{device.value_or(-1)} + 1,
                                    std::bit_cast<std::int64_t>(warptune::max_distance_of(request))}) {
    if (add_to_mask(number != 0)) append_numbers(&number, 1);
  }
  for (const char* text : {request.kernel, request.size, request.gpu, request.where, request.fingerprint,
                           request.driver, request.compiler, request.cache, request.objective}) {
    if (add_to_mask(text != nullptr)) key.append(text, text + std::strlen(text) + 1);
  }
  append_numbers(request.dimensions, request.dimension_count);
  std::memcpy(key.data(), &given, sizeof given);
}

bool is_blank(const char* text) {
  // Every lookup asks this, so the usual case is decided by the first byte.
  return (*text <= ' ' || *text > '~') && warptune::trimmed(text).empty();
}

void name_device(warptune_db& db, int device, warptune::LookupRequest& parsed) {
  if (!db.devices.contains(device)) {
    db.devices.try_emplace(device, warptune::gpu_of_device(device), warptune::installed_driver_version());
  }
  const auto& [gpu, driver] = db.devices.at(device);
  parsed.device = gpu;
  if (parsed.driver.empty()) parsed.driver = driver;
}

warptune_status look_up(warptune_db* db, const warptune_request* request, bool plain_launches_only,
                        warptune_answer** answer) {
  return guarded([&] {
    require_argument(answer != nullptr, "the place for the answer is null");
    *answer = nullptr;
    require_argument(db != nullptr, "the database is null");
    warptune::check_request(request);
    const bool names_gpu = request->arch != 0 || (request->gpu != nullptr && !is_blank(request->gpu));
    const std::optional<int> device = names_gpu ? std::nullopt : warptune::current_device();

    fmt::memory_buffer key;
    write_key(key, *request, plain_launches_only, device);
    *answer = db->cache.find({key.data(), key.size()});
    if (*answer != nullptr) return;

    warptune::LookupRequest parsed = warptune::to_lookup_request(*request);
    parsed.plain_launches_only = plain_launches_only;
    const std::lock_guard lock(db->mutex);
    if (device) name_device(*db, *device, parsed);
    const auto choose = [&](warptune::Catalog& catalog) { return catalog.choose(parsed); };
    *answer = db->cache.add({key.data(), key.size()}, db->catalog.use(choose));
  });
}

}  // namespace

const char* warptune_version(void) { return WARPTUNE_VERSION; }

const char* warptune_last_error(void) { return warptune::last_error_message(); }

warptune_status warptune_open(const char* path, warptune_db** db) {
  return guarded([&] {
    require_argument(db != nullptr, "the place for the database's handle is null");
    *db = nullptr;
    *db = new warptune_db(path);
  });
}

void warptune_close(warptune_db* db) { delete db; }

warptune_status warptune_refresh(warptune_db* db, int* changed) {
  return guarded([&] {
    if (changed != nullptr) *changed = 0;
    require_argument(db != nullptr, "the database is null");
    const std::lock_guard lock(db->mutex);
    db->catalog.refresh();
    if (std::exchange(db->has_reloaded, false) && changed != nullptr) *changed = 1;
  });
}

warptune_status warptune_parse_arch(const char* text, int32_t* arch) {
  return guarded([&] {
    require_argument(text != nullptr && arch != nullptr, "an argument is null");
    const std::optional<int> parsed = warptune::parse_arch(text);
    if (!parsed) throw warptune::InputError(fmt::format("'{}' is not an architecture such as sm_90", text));
    *arch = *parsed;
  });
}

warptune_status warptune_lookup(warptune_db* db, const warptune_request* request, warptune_answer** answer) {
  return look_up(db, request, true, answer);
}

warptune_status warptune_lookup_any_launch(warptune_db* db, const warptune_request* request,
                                           warptune_answer** answer) {
  return look_up(db, request, false, answer);
}
