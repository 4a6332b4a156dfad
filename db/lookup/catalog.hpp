#pragma once

#include <mutex>

#include <span>
#include "db/lookup/choice.hpp"
#include "db/lookup/winner_index.hpp"

namespace warptune {

/// Answers questions from some databases and the built-in specs. Winners are read when it is made; specs and
/// runners-up when they are first needed. Thread-safe.
class Catalog {
 public:
  /// The first store lies over the others. Throws StoreError.
  explicit Catalog(std::vector<Store> stores);

  /// Throws NoAnswer, UnknownKernel, InputError and StoreError.
  Choice choose(const LookupRequest& request);

  /// The version that answers for a kernel: the stored one with this fingerprint, else the one tuned last,
  /// for which a built-in kernel's present version stands in. Null if it is known by imports alone. Throws
  /// UnknownKernel and StoreError.
  std::shared_ptr<const KernelVersion> version(const std::string& kernel, const std::string& fingerprint);

  /// The same with its sources, which lookup does not read.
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
