#pragma once

#include <mutex>

#include <span>
#include "db/lookup/choice.hpp"
#include "db/lookup/winner_index.hpp"

// Lookup answers a LookupRequest with a Choice: the best stored configuration that is legal for the caller's
// GPU and size. docs/lookup.md states the rules.
//
// A Catalog owns the databases and a WinnerIndex of their winners. For each request, it determines the
// kernel's version, the GPU and the problem, which form a LookupTarget. select_config then goes through the
// winners from the nearest outwards, until make_legal_config accepts one. abi/ wraps this in the C functions
// of libwarptune and caches the answers.
//
// Threads may share a Catalog. Its mutex also guards the index and the databases.

namespace warptune {

/// Answers requests from some databases and the built-in specs. It reads the winners when it is constructed,
/// and specs and other results when they are first needed.
class Catalog {
 public:
  /// An earlier store takes precedence over a later one. Throws StoreError.
  explicit Catalog(std::vector<Store> stores);

  /// Throws NoAnswer, UnknownKernel, InputError and StoreError.
  Choice choose(const LookupRequest& request);

  /// Returns the stored version with this fingerprint, or else the version tuned last. For a built-in kernel,
  /// this release's version replaces the latter. Returns null if the kernel has only imported results. Throws
  /// UnknownKernel and StoreError.
  std::shared_ptr<const KernelVersion> version(const std::string& kernel, const std::string& fingerprint);

  /// Returns a version's spec with its source files, which lookup itself does not read.
  Spec spec_with_sources(const KernelVersion& version);

  /// Returns the databases. Unlike the catalog, they may be used by only one thread at a time.
  std::span<const Store> stores() const { return stores_; }

 private:
  std::shared_ptr<const KernelVersion> cached_version(const std::string& kernel,
                                                      const std::string& fingerprint);
  std::shared_ptr<const KernelVersion> load_version(const std::string& kernel,
                                                    const std::string& fingerprint) const;
  std::shared_ptr<const KernelVersion> stored_version(const std::string& kernel,
                                                      const std::string& fingerprint) const;
  Gpu gpu_for(const LookupRequest& request, const IndexedKernel& kernel) const;

  std::mutex mutex_;
  std::vector<Store> stores_;
  WinnerIndex index_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const KernelVersion>> versions_;
};

}  // namespace warptune
