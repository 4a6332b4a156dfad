// A C++17 wrapper of warptune/lookup.h, which documents each call. Failures are thrown as warptune::Failure.
//
//   const warptune::Database db;
//   const warptune::Answer best = db.lookup("transpose", {rows, cols});
//   best.integer("TILE"), best.launch().grid[0], best.match()
#pragma once

#include <warptune/lookup.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {
inline namespace v1 {

class Failure : public std::runtime_error {
 public:
  Failure(warptune_status status, const char* message) : std::runtime_error(message), status_(status) {}
  warptune_status status() const noexcept { return status_; }

 private:
  warptune_status status_;
};

namespace detail {
inline void check_lookup(warptune_status status) {
  if (status != WARPTUNE_OK) throw Failure(status, warptune_last_error());
}
}  // namespace detail

/// A warptune_request that starts out valid. It points at the caller's text and does not copy it.
struct Request : warptune_request {
  explicit Request(const char* kernel_name, const char* size_text = nullptr)
      : warptune_request WARPTUNE_REQUEST(kernel_name, size_text) {}
};

/// The result of a lookup. The views and references that it returns are valid as long as it is. It may
/// outlive its database.
class Answer {
 public:
  explicit Answer(warptune_answer* owned) : handle_(owned) {}

  warptune_match match() const { return warptune_answer_match(get()); }
  double time_us() const { return warptune_answer_time_us(get()); }
  std::string_view source_gpu() const { return warptune_answer_source_gpu(get()); }
  std::string_view source_size() const { return warptune_answer_source_size(get()); }
  bool stale() const { return warptune_answer_stale(get()) != 0; }
  std::string_view stale_reason() const { return warptune_answer_stale_reason(get()); }
  std::string_view toolchain_change() const { return warptune_answer_toolchain_change(get()); }

  // These four are empty if they are unknown.
  std::optional<double> distance() const {
    const double doublings = warptune_answer_distance(get());
    return doublings >= 0 ? std::optional<double>(doublings) : std::nullopt;
  }
  std::optional<double> kernel_time_us() const {
    const double time = warptune_answer_kernel_time_us(get());
    return time > 0 ? std::optional<double>(time) : std::nullopt;
  }
  std::optional<double> max_error() const {
    const double error = warptune_answer_max_error(get());
    return error >= 0 ? std::optional<double>(error) : std::nullopt;
  }
  std::optional<std::vector<std::string_view>> checked_sizes() const {
    if (warptune_answer_checked_size_count(get()) < 0) return std::nullopt;
    return texts(warptune_answer_checked_size);
  }

  std::vector<std::string_view> caveats() const { return texts(warptune_answer_caveat); }

  std::int64_t integer(const char* parameter) const { return read(warptune_answer_int, parameter); }
  double number(const char* parameter) const { return read(warptune_answer_float, parameter); }
  std::string_view text(const char* parameter) const { return read(warptune_answer_text, parameter); }

  std::size_t launch_count() const { return warptune_answer_launch_count(get()); }
  const warptune_geometry& launch(std::size_t index = 0) const {
    if (const warptune_geometry* geometry = warptune_answer_launch(get(), index)) return *geometry;
    throw Failure(WARPTUNE_INVALID_ARGUMENT, "the answer has no launch at that index");
  }

  std::string_view defines() const { return warptune_answer_defines(get()); }
  std::string_view json() const { return warptune_answer_json(get()); }

  const warptune_answer* get() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(warptune_answer* answer) const { warptune_answer_free(answer); }
  };

  template <class T>
  T read(warptune_status (*reader)(const warptune_answer*, const char*, T*), const char* parameter) const {
    T value{};
    detail::check_lookup(reader(get(), parameter, &value));
    return value;
  }

  std::vector<std::string_view> texts(const char* (*text_at)(const warptune_answer*, std::size_t)) const {
    std::vector<std::string_view> list;
    while (const char* next = text_at(get(), list.size())) list.emplace_back(next);
    return list;
  }

  std::unique_ptr<warptune_answer, Free> handle_;
};

class Database {
 public:
  /// Opens a database, as warptune_open does.
  explicit Database(const char* path = nullptr) {
    warptune_db* opened = nullptr;
    detail::check_lookup(warptune_open(path, &opened));
    handle_.reset(opened);
  }
  explicit Database(const std::string& path) : Database(path.c_str()) {}

  /// Picks up later tuning, as warptune_refresh does. Returns whether the databases have changed.
  bool refresh() {
    int changed = 0;
    detail::check_lookup(warptune_refresh(handle_.get(), &changed));
    return changed != 0;
  }

  Answer lookup(const warptune_request& request) const {
    warptune_answer* answer = nullptr;
    detail::check_lookup(warptune_lookup(handle_.get(), &request, &answer));
    return Answer(answer);
  }

  /// Also answers with clusters, cooperative launches and the like. See warptune_lookup_any_launch.
  Answer lookup_any_launch(const warptune_request& request) const {
    warptune_answer* answer = nullptr;
    detail::check_lookup(warptune_lookup_any_launch(handle_.get(), &request, &answer));
    return Answer(answer);
  }

  /// Looks up a kernel for the current GPU, unless `gpu` names another.
  Answer lookup(const char* kernel, const char* size = nullptr, const char* gpu = nullptr) const {
    Request request(kernel, size);
    request.gpu = gpu;
    return lookup(request);
  }

  /// `labels` is a size without its numbers, such as "type=f16".
  Answer lookup(const char* kernel, std::initializer_list<std::int64_t> dimensions,
                const char* labels = nullptr, const char* gpu = nullptr) const {
    Request request(kernel, labels);
    request.dimensions = dimensions.begin();
    request.dimension_count = dimensions.size();
    request.gpu = gpu;
    return lookup(request);
  }

 private:
  struct Close {
    void operator()(warptune_db* db) const { warptune_close(db); }
  };

  std::unique_ptr<warptune_db, Close> handle_;
};

}  // namespace v1
}  // namespace warptune
