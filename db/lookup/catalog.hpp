#pragma once

#include "db/lookup/choice.hpp"
#include "db/lookup/kernel_versions.hpp"

// Lookup answers a LookupRequest with a Choice: the best stored configuration that is legal for the caller's
// GPU and size. docs/lookup.md states the rules.
//
// A Catalog owns the databases and a WinnerIndex of their winners. For each request, it determines the
// kernel's version, the GPU and the problem, which form a LookupTarget. select_config then goes through the
// winners from the nearest outwards, until make_legal_config accepts one. A CatalogHandle keeps a
// Catalog for a long-lived program, and abi/ wraps that in the C functions of libwarptune and caches the
// answers. LayeredWinners applies the same rules for `list`, reports and the exported header.
//
// Only one thread at a time may use any of these classes. abi/ has the locks that let threads share a handle.

namespace warptune {

/// Returns the problem with the request's numeric dimensions. Throws InputError.
Problem with_dimensions(Problem problem, const LookupRequest& request);

/// Answers requests from one state of some databases, and from the built-in specs. Writers to the databases
/// wait until it is unlocked or destroyed. Once it is unlocked, its methods may throw DatabaseChanged.
class Catalog {
 public:
  /// An earlier store takes precedence over a later one. Throws StoreError.
  explicit Catalog(std::vector<Store> stores);

  /// Throws NoAnswer, UnknownKernel, InputError and StoreError.
  Choice choose(const LookupRequest& request);

  KernelVersions& versions() { return versions_; }
  const Snapshot& snapshot() const { return index_.snapshot(); }
  void unlock() noexcept { index_.unlock(); }

 private:
  Gpu gpu_for(const LookupRequest& request, const IndexedKernel& kernel) const;

  std::vector<Store> stores_;
  WinnerIndex index_;
  KernelVersions versions_{index_};
};

}  // namespace warptune
