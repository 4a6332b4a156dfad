#include "db/lookup/kernel_versions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/spec/format/builtin.hpp"
#include "db/spec/format/stored_spec.hpp"

namespace warptune {
namespace {

Spec readable_spec(const std::filesystem::path& database, const StoredSpec& stored) {
  try {
    return from_stored(stored);
  } catch (const NewerSpecError& error) {
    throw StoreError(StoreError::Cause::Newer, fmt::format("{}: {}", database.string(), error.what()));
  } catch (const InputError& error) {
    throw StoreError(StoreError::Cause::Damaged,
                     fmt::format("the database {} holds a spec of {} that cannot be read: {}",
                                 database.string(), stored.kernel, error.what()));
  }
}

[[noreturn]] void report_lost_spec(const std::filesystem::path& database, const std::string& kernel) {
  throw StoreError(StoreError::Cause::Damaged,
                   fmt::format("the database {} is damaged (it has measured results of {}, but not their "
                               "spec); restore a backup, or tune the kernel again",
                               database.string(), kernel));
}

[[noreturn]] void refuse_kernel(const std::string& kernel, const WinnerIndex& index) {
  std::vector<std::string> known = builtin_names();
  for (const std::string& name : index.kernel_names()) {
    if (std::ranges::count(known, name) == 0) known.push_back(name);
  }
  throw UnknownKernel(fmt::format("the kernel '{}' is neither built in nor in the database{}", kernel,
                                  suggestion(kernel, known)));
}

}  // namespace

const IndexedSpec* KernelVersions::indexed_spec(const std::string& kernel,
                                                const std::string& fingerprint) const {
  const IndexedKernel* indexed = index_.find(kernel);
  if (indexed == nullptr) return nullptr;
  const auto found = std::ranges::find_if(
      indexed->specs, [&](const IndexedSpec& spec) { return spec.rules.fingerprint == fingerprint; });
  return found != indexed->specs.end() ? &*found : nullptr;
}

std::string KernelVersions::tuned_last(const std::string& kernel) const {
  const IndexedKernel* indexed = index_.find(kernel);
  if (indexed == nullptr) return "";
  if (indexed->latest != nullptr) return indexed->latest->row.run.fingerprint;
  return indexed->specs.empty() ? "" : indexed->specs.front().rules.fingerprint;
}

std::shared_ptr<const KernelVersion> KernelVersions::stored(const std::string& kernel,
                                                            const std::string& fingerprint) const {
  const IndexedSpec* spec = indexed_spec(kernel, fingerprint);
  if (spec == nullptr) return nullptr;
  return std::make_shared<const KernelVersion>(
      readable_spec(index_.snapshot().path(spec->layer), spec->rules), fingerprint);
}

std::shared_ptr<const KernelVersion> KernelVersions::current(const std::string& kernel) const {
  const std::string last = tuned_last(kernel);
  if (std::optional<Spec> builtin = builtin_spec(kernel)) {
    std::string own = fingerprint(*builtin);
    auto users = last == own ? nullptr : stored(kernel, last);
    if (users && only_shares_name(users->spec, *builtin)) return users;
    return std::make_shared<const KernelVersion>(std::move(*builtin), std::move(own));
  }
  const IndexedKernel* indexed = index_.find(kernel);
  if (indexed == nullptr) refuse_kernel(kernel, index_);
  auto version = stored(kernel, last);
  if (!version && indexed->measured != nullptr)
    report_lost_spec(index_.snapshot().path(indexed->measured->layer), kernel);
  return version;
}

std::shared_ptr<const KernelVersion> KernelVersions::find(const std::string& kernel,
                                                          const std::string& fingerprint) {
  const bool is_stored = !fingerprint.empty() && indexed_spec(kernel, fingerprint) != nullptr;
  const std::pair key(kernel, is_stored ? fingerprint : "");
  if (const auto found = parsed_.find(key); found != parsed_.end()) return found->second;
  std::shared_ptr<const KernelVersion> version;
  if (!is_stored) {
    version = current(kernel);
  } else if (std::optional<Spec> builtin = builtin_spec(kernel);
             builtin && warptune::fingerprint(*builtin) == fingerprint) {
    // This release may have other values and constraints than the one that stored the spec.
    version = std::make_shared<const KernelVersion>(std::move(*builtin), fingerprint);
  } else {
    version = stored(kernel, fingerprint);
  }
  return parsed_.emplace(key, std::move(version)).first->second;
}

std::string KernelVersions::current_fingerprint(const std::string& kernel) {
  if (std::ranges::count(builtin_names(), kernel) == 0) return tuned_last(kernel);
  try {
    return find(kernel, "")->fingerprint;
  } catch (const StoreError&) {
    return fingerprint(builtin_spec(kernel).value());
  }
}

Spec KernelVersions::with_sources(const KernelVersion& version) const {
  if (!version.spec.files.empty()) return version.spec;
  const std::string& kernel = version.spec.name;
  const IndexedSpec* indexed = indexed_spec(kernel, version.fingerprint);
  if (indexed == nullptr) throw Error(fmt::format("the sources of {} are not in the database", kernel));
  return index_.snapshot().read(indexed->layer, [&](const Store& store) {
    const std::optional<StoredSpec> whole = store.spec(kernel, version.fingerprint);
    if (!whole) report_lost_spec(store.path(), kernel);
    return readable_spec(store.path(), *whole);
  });
}

}  // namespace warptune
