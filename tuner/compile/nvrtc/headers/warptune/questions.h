// The templates through which warptune asks the compiler about a kernel's arguments. A number is answered as
// the type warptune_count<N>. Every name has the prefix, so that no macro of a project's options can change
// it.
template <long long>
struct warptune_count {};
template <class>
struct warptune_is {};

// The struct that an argument is, or points to.
template <class warptune_t>
struct warptune_item {
  using warptune_type = warptune_t;
};
template <class warptune_t>
struct warptune_item<const warptune_t> : warptune_item<warptune_t> {};
template <class warptune_t>
struct warptune_item<warptune_t&> : warptune_item<warptune_t> {};
template <class warptune_t>
struct warptune_item<warptune_t*> : warptune_item<warptune_t> {};
template <class warptune_t>
struct warptune_item<warptune_t* __restrict__> : warptune_item<warptune_t> {};

template <int, class...>
struct warptune_nth : warptune_item<void> {};
template <class warptune_t, class... warptune_rest>
struct warptune_nth<0, warptune_t, warptune_rest...> : warptune_item<warptune_t> {};
template <int warptune_n, class warptune_t, class... warptune_rest>
struct warptune_nth<warptune_n, warptune_t, warptune_rest...>
    : warptune_nth<warptune_n - 1, warptune_rest...> {};

template <class>
struct warptune_callable;
template <class warptune_t>
struct warptune_callable<warptune_t*> : warptune_callable<warptune_t> {};
template <class warptune_result, class... warptune_list>
struct warptune_callable<warptune_result(warptune_list...)> {
  using warptune_sizes = void(warptune_count<sizeof(warptune_list)>...);
  template <int warptune_n>
  using warptune_item_at = typename warptune_nth<warptune_n, warptune_list...>::warptune_type;
};
#ifdef __cpp_noexcept_function_type
template <class warptune_result, class... warptune_list>
struct warptune_callable<warptune_result(warptune_list...) noexcept>
    : warptune_callable<warptune_result(warptune_list...)> {};
#endif

template <class, class = void>
struct warptune_size {
  using warptune_number = warptune_count<0>;
};
template <class warptune_t>
struct warptune_size<warptune_t, decltype(void(sizeof(warptune_t)))> {
  using warptune_number = warptune_count<sizeof(warptune_t)>;
};

#ifdef __CUDACC_RTC__
#define WARPTUNE_OFFSET(type, path) __INTADDR__(&((type*)0)->path)
#else
#define WARPTUNE_OFFSET(type, path) __builtin_offsetof(type, path)
#endif

// A member that the struct lacks, or whose address cannot be taken, has the offset -1.
#define WARPTUNE_MEMBER(name, path)                                            \
  template <class, class = void>                                               \
  struct name {                                                                \
    using warptune_offset = warptune_count<-1>;                                \
    using warptune_bytes = warptune_count<0>;                                  \
    using warptune_type = warptune_is<void>;                                   \
  };                                                                           \
  template <class warptune_t>                                                  \
  struct name<warptune_t, decltype(void(&((warptune_t*)0)->path))> {           \
    using warptune_offset = warptune_count<WARPTUNE_OFFSET(warptune_t, path)>; \
    using warptune_bytes = warptune_count<sizeof(((warptune_t*)0)->path)>;     \
    using warptune_type = warptune_is<decltype(((warptune_t*)0)->path)>;       \
  };
