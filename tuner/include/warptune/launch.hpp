// A C++17 wrapper of warptune/launch.h, which has the contract. Failures are thrown as warptune::Failure.
//
//   warptune::Launcher transpose("transpose", "type=f32");
//   transpose.launch({rows, cols}, {{"in", in}, {"out", out}}, stream);
#pragma once

#include <warptune/launch.h>

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <warptune/lookup.hpp>

namespace warptune {
inline namespace v1 {

namespace detail {

/// Returns warptune's name for an element type, or null for one that it cannot name, such as void or __half.
template <class T>
constexpr const char* element_type_name() {
  if constexpr (std::is_same_v<T, float>) {
    return "f32";
  } else if constexpr (std::is_same_v<T, double>) {
    return "f64";
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>) {
    constexpr const char* names[2][4] = {{"u8", "u16", "u32", "u64"}, {"i8", "i16", "i32", "i64"}};
    return names[std::is_signed_v<T>][sizeof(T) == 8 ? 3 : sizeof(T) / 2];
  } else {
    return nullptr;
  }
}

/// Returns the type of an array whose elements are T, which has the prefix "const " if T is const.
template <class T>
constexpr const char* array_type_name() {
  constexpr const char* name = element_type_name<std::remove_cv_t<T>>();
  if constexpr (!std::is_const_v<T>) {
    return name;
  } else if constexpr (name == nullptr) {
    return "const void";
  } else {
    for (const char* marked : {"const f32", "const f64", "const i8", "const i16", "const i32", "const i64",
                               "const u8", "const u16", "const u32", "const u64"}) {
      if (std::string_view(marked).substr(std::string_view("const ").size()) == name) return marked;
    }
    return name;
  }
}

template <class T>
inline constexpr const char* array_type = array_type_name<T>();

inline void check_launch(warptune_status status) {
  if (status != WARPTUNE_OK) throw Failure(status, warptune_launch_last_error());
}

}  // namespace detail

struct LaunchArgument : warptune_argument {
  /// An array in device memory. Its type is checked, and its length if that is given. A pointer to const is
  /// refused for an array that the kernel writes.
  template <class T>
  LaunchArgument(const char* argument_name, T* array, std::int64_t elements = WARPTUNE_ANY_COUNT)
      : warptune_argument{argument_name, array, detail::array_type<T>, elements} {}

  /// A scalar, which must outlive this argument. A temporary in the call to `launch` lives long enough.
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  LaunchArgument(const char* argument_name, const T& value)
      : warptune_argument{argument_name, &value, detail::element_type_name<T>(), WARPTUNE_SCALAR} {}

  /// A struct or a vector by value, which must have the kernel's own type and outlive this argument.
  template <class T, std::enable_if_t<std::is_class_v<T> && std::is_trivially_copyable_v<T>, int> = 0>
  LaunchArgument(const char* argument_name, const T& value)
      : warptune_argument{argument_name, &value, "u8", WARPTUNE_SCALAR} {}
};

class Launcher {
 public:
  explicit Launcher(const warptune_request& request, const char* db_path = nullptr) {
    warptune_launcher* created = nullptr;
    detail::check_launch(warptune_launcher_create(db_path, &request, &created));
    handle_.reset(created);
  }
  /// `kernel` is a name, or a spec as a path or as JSON text. `size` gives the labels, such as "type=f16".
  explicit Launcher(const char* kernel, const char* size = nullptr) : Launcher(Request(kernel, size)) {}

  void launch(std::initializer_list<std::int64_t> dimensions, std::initializer_list<LaunchArgument> arguments,
              void* stream = nullptr, unsigned parts = WARPTUNE_PART_TIMED) {
    static_assert(sizeof(LaunchArgument) == sizeof(warptune_argument));
    detail::check_launch(warptune_launch_parts(handle_.get(), parts, dimensions.begin(), dimensions.size(),
                                               arguments.begin(), arguments.size(), stream));
  }

  /// Sets the GPU of later launches, as warptune_launcher_set_device does.
  void set_device(int device) { detail::check_launch(warptune_launcher_set_device(handle_.get(), device)); }

  /// Looks a size up without compiling or launching, and returns the answer as JSON.
  std::string choose(std::initializer_list<std::int64_t> dimensions) {
    detail::check_launch(warptune_launcher_choose(handle_.get(), dimensions.begin(), dimensions.size()));
    return answer_json();
  }

  /// Picks up later tuning, as warptune_launcher_refresh does. Returns whether the databases have changed.
  bool refresh() {
    int changed = 0;
    detail::check_launch(warptune_launcher_refresh(handle_.get(), &changed));
    return changed != 0;
  }

  std::string answer_json() const { return warptune_launcher_answer_json(handle_.get()); }

 private:
  struct Destroy {
    void operator()(warptune_launcher* launcher) const { warptune_launcher_destroy(launcher); }
  };

  std::unique_ptr<warptune_launcher, Destroy> handle_;
};

}  // namespace v1
}  // namespace warptune
