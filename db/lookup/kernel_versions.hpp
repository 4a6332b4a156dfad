#pragma once

#include "db/lookup/winner_index.hpp"

namespace warptune {

/// Finds the versions of kernels among an index's specs and the built-in ones, and parses each once. This is
/// the only place that decides which version of a kernel is current. The index must outlive it.
class KernelVersions {
 public:
  explicit KernelVersions(const WinnerIndex& index) : index_(index) {}

  /// Returns the stored version with this fingerprint, or else the current one. That is the version of the
  /// latest winner, or this release's for a built-in kernel. Returns null if the kernel has only imported
  /// results. Throws UnknownKernel and StoreError.
  std::shared_ptr<const KernelVersion> find(const std::string& kernel, const std::string& fingerprint);

  /// Returns the fingerprint of the current version, even if its spec is missing or cannot be read. It is
  /// empty if the kernel has no version.
  std::string current_fingerprint(const std::string& kernel);

  /// Returns a version's spec with its source files, which lookup itself does not read. Throws StoreError.
  Spec with_sources(const KernelVersion& version) const;

 private:
  const IndexedSpec* indexed_spec(const std::string& kernel, const std::string& fingerprint) const;
  std::string tuned_last(const std::string& kernel) const;
  std::shared_ptr<const KernelVersion> stored(const std::string& kernel,
                                              const std::string& fingerprint) const;
  std::shared_ptr<const KernelVersion> current(const std::string& kernel) const;

  const WinnerIndex& index_;
  /// By kernel and fingerprint. An empty fingerprint stands for the current version.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const KernelVersion>> parsed_;
};

}  // namespace warptune
