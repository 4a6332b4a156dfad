// Calls a host function of the source with arguments that warptune has laid out as it would for a kernel.
#include <cstdio>
#include <cstring>
#include <exception>
#include <tuple>
#include <type_traits>
#include <utility>

#define WARPTUNE_EXPORT extern "C" __attribute__((visibility("default")))

// The bytes of an argument need not be aligned.
template <class warptune_t>
warptune_t warptune_load(const void* warptune_bytes) {
  alignas(warptune_t) unsigned char warptune_copy[sizeof(warptune_t)];
  std::memcpy(warptune_copy, warptune_bytes, sizeof warptune_copy);
  return *reinterpret_cast<warptune_t*>(warptune_copy);
}

// The latest floating-point number that a function has returned, which may be its time.
static double warptune_number = 0;
WARPTUNE_EXPORT double warptune_returned_number() { return warptune_number; }

// A function fails by returning false, or an integer or an enum other than zero.
inline long long warptune_status(bool warptune_result) { return !warptune_result; }
template <class warptune_t>
long long warptune_status(warptune_t warptune_result) {
  if (!std::is_floating_point<warptune_t>::value) return static_cast<long long>(warptune_result);
  warptune_number = static_cast<double>(warptune_result);
  return 0;
}

template <class warptune_work>
long long warptune_status_of(warptune_work warptune_run, std::true_type /*returns_void*/) {
  warptune_run();
  return 0;
}
template <class warptune_work>
long long warptune_status_of(warptune_work warptune_run, std::false_type /*returns_void*/) {
  return warptune_status(warptune_run());
}

template <class warptune_result, class... warptune_list, std::size_t... warptune_i>
long long warptune_invoke(warptune_result (*warptune_function)(warptune_list...), void** warptune_arguments,
                          void* warptune_stream, std::index_sequence<warptune_i...>) {
  using warptune_types = std::tuple<std::decay_t<warptune_list>...>;
  using warptune_last = std::tuple_element_t<sizeof...(warptune_i), warptune_types>;
  static_assert(std::is_same<warptune_last, cudaStream_t>::value || std::is_same<warptune_last, void*>::value,
                "the last argument of a host function must be its stream");
  const auto warptune_run = [&] {
    return warptune_function(
        warptune_load<std::tuple_element_t<warptune_i, warptune_types>>(warptune_arguments[warptune_i])...,
        static_cast<warptune_last>(warptune_stream));
  };
  return warptune_status_of(warptune_run, std::is_void<warptune_result>{});
}

// Returns null, or what went wrong.
template <class warptune_result, class... warptune_list>
const char* warptune_call(warptune_result (*warptune_function)(warptune_list...), void** warptune_arguments,
                          void* warptune_stream) {
  static_assert(sizeof...(warptune_list) > 0, "the last argument of a host function must be its stream");
  static thread_local char warptune_message[400];
  try {
    const long long warptune_code =
        warptune_invoke(warptune_function, warptune_arguments, warptune_stream,
                        std::make_index_sequence<sizeof...(warptune_list) - !!sizeof...(warptune_list)>{});
    if (warptune_code == 0) return nullptr;
    if (std::is_same<warptune_result, bool>::value) return "it returned false";
    std::snprintf(warptune_message, sizeof warptune_message, "it returned the status %lld", warptune_code);
  } catch (const std::exception& warptune_error) {
    std::snprintf(warptune_message, sizeof warptune_message, "it threw: %s", warptune_error.what());
  } catch (...) {
    return "it threw an exception";
  }
  return warptune_message;
}

WARPTUNE_EXPORT const char* warptune_take_cuda_error() {
  const cudaError_t warptune_error = cudaGetLastError();
  return warptune_error == cudaSuccess ? nullptr : cudaGetErrorString(warptune_error);
}

inline void* warptune_find_kernel(const void* warptune_kernel) {
  cudaFunction_t warptune_handle = nullptr;
  cudaGetFuncBySymbol(&warptune_handle, warptune_kernel);
  return warptune_handle;
}

inline void* warptune_find_symbol(const void* warptune_symbol, std::size_t* warptune_bytes) {
  void* warptune_address = nullptr;
  cudaGetSymbolSize(warptune_bytes, warptune_symbol);
  cudaGetSymbolAddress(&warptune_address, warptune_symbol);
  return warptune_address;
}
