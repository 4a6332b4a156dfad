#include "tests/cpu_device/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <bit>
#include <cstdint>

#include "db/base/error.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace warptune::testing {

namespace {

// The guard is a multiple of every page size.
constexpr std::size_t stack_guard_bytes = std::size_t{64} * 1024;
constexpr std::size_t stack_bytes = std::size_t{260} * 1024;

}  // namespace

Fiber::Fiber(void (*entry)(void*), void* argument) : entry_(entry), argument_(argument), started_(false) {
  void* memory = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw Error("no memory for a fiber's stack");
  stack_ = static_cast<char*>(memory);
  mprotect(stack_, stack_guard_bytes, PROT_NONE);
}

Fiber::~Fiber() {
  if (stack_ == nullptr) return;
#ifdef ASAN_UNPOISON_MEMORY_REGION
  // Its frames never returned, and their red zones would outlive the mapping.
  ASAN_UNPOISON_MEMORY_REGION(stack_, stack_bytes);
#endif
  munmap(stack_, stack_bytes);
}

// makecontext passes nothing wider than an int.
void Fiber::begin(unsigned high, unsigned low) {
  const auto* fiber = std::bit_cast<Fiber*>(std::uintptr_t{high} << 32 | low);
  for (;;) fiber->entry_(fiber->argument_);
}

// ASan is kept out of the switch, which it would take for a jump up one enormous stack.
[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::start() {
  started_ = true;
  ucontext_t context;
  getcontext(&context);
  // Stacks that all end at one offset in a page would share a few sets of the cache.
  const std::size_t stagger = std::bit_cast<std::uintptr_t>(stack_) / stack_bytes % 64 * 64;
  context.uc_stack.ss_sp = stack_ + stack_guard_bytes;
  context.uc_stack.ss_size = stack_bytes - stack_guard_bytes - stagger;
  context.uc_link = nullptr;
  const auto address = std::bit_cast<std::uintptr_t>(this);
  makecontext(&context, reinterpret_cast<void (*)()>(&begin), 2, static_cast<unsigned>(address >> 32),
              static_cast<unsigned>(address));
  setcontext(&context);
}

// The built-in jump may not share a function with the built-in that marks its target.
[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::resume() {
  if (started_) __builtin_longjmp(stopped_at_.data(), 1);
  start();
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::switch_to(Fiber& next) {
  if (__builtin_setjmp(stopped_at_.data()) == 0) next.resume();
}

}  // namespace warptune::testing
