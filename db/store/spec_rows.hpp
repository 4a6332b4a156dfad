#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "db/model/records.hpp"
#include "db/store/sqlite.hpp"

namespace warptune {

// These functions keep the tables `specs` and `sources`. The caller holds a transaction.
//
// `sources` has the text of each file once, compressed with zlib, however many specs include it. A spec's
// `file_hashes` is StoredSpec::files with each text replaced by its hash. Where that column is empty, as in a
// file of an older format, `files` holds StoredSpec::files itself.

/// Returns the value of `specs.used_ms` that a run stands for. Of two specs of one version, the one with the
/// greater value is kept. Runs that held finals come in the order of their start. All other runs have
/// negative values, in the opposite order, so that none of them replaces the spec of an earlier run.
std::int64_t spec_use_of(const Run& run, bool held_finals);

/// Says when a spec replaces the stored one with the same fingerprint.
enum class ReplaceSpec { Never, IfUsedLater, Always };

void write_spec_row(Connection& connection, const StoredSpec& spec, std::int64_t used_ms,
                    ReplaceSpec replace);

std::optional<StoredSpec> read_spec_row(Connection& connection, const std::string& kernel,
                                        const std::string& fingerprint, bool with_files);

/// Moves the files that specs hold themselves into `sources`.
void compress_all_sources(Connection& connection);

/// Deletes the specs that no run has, and the sources that no spec has.
void delete_unused_specs(Connection& connection);

}  // namespace warptune
