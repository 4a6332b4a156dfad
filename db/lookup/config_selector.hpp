#pragma once

#include "db/lookup/legal_config.hpp"
#include "db/lookup/winner_index.hpp"

namespace warptune {

struct SelectedConfig {
  Match match = Match::Default;
  LegalConfig legal;
  std::optional<Provenance> source;
  std::optional<SizeRange> range;  ///< The range whose rule chose it, if one did.
};

/// Picks the size's own winner, or what a range's rule says, or a near size's winner, or else the default.
/// `fingerprint` is that of the caller's version. If the request names that version, its own winners are
/// tried first, including those that another version has replaced. Throws NoAnswer and StoreError.
SelectedConfig select_config(const LookupRequest& request, const LookupTarget& target,
                             const std::string& fingerprint, std::span<const SizeGroup> groups,
                             const WinnerIndex& index);

}  // namespace warptune
