#include "db/store/spec_rows.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <set>
#include <vector>

#include "db/base/hash.hpp"
#include "db/json/json_reader.hpp"
#include "db/json/json_text.hpp"
#include "db/store/rows.hpp"

namespace warptune {
namespace {

/// The limit for all files of one spec. It also bounds what a damaged file can unpack to.
constexpr std::int64_t max_spec_bytes = 64 << 20;

/// Each entry has a file's name, and then its text or the hash of its text.
using FileList = std::vector<std::vector<std::string>>;

std::string file_list_text(const FileList& files) {
  return JsonText::array(files, [](const auto& file) { return JsonText::array(file); }).text();
}

/// Returns nothing unless file_list_text would give the same text again.
std::optional<FileList> parse_file_list(std::string_view json) {
  JsonReader reader({.text = json, .describe = [](const JsonPlace&) { return "a list of files"; }});
  try {
    FileList files = reader.list([](JsonReader& file) { return file.list(&JsonReader::text); });
    const bool has_pairs = std::ranges::all_of(files, [](const auto& file) { return file.size() == 2; });
    return has_pairs && file_list_text(files) == json ? std::optional(std::move(files)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

FileList parse_file_hashes(const Connection& connection, std::string_view json) {
  std::optional<FileList> hashes = parse_file_list(json);
  if (!hashes) connection.damaged("it holds a list of source files that cannot be read");
  return std::move(*hashes);
}

void write_source(Connection& connection, const std::string& hash, std::string_view text) {
  if (has_row(connection, "SELECT 1 FROM sources WHERE hash = ?", hash)) return;
  uLongf size = compressBound(text.size());
  std::vector<unsigned char> compressed(size);
  if (compress(compressed.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK)
    throw std::bad_alloc();
  execute_with(connection, "INSERT INTO sources VALUES (?, ?, ?)", hash, text.size(),
               std::span<const unsigned char>(compressed.data(), size));
}

std::string read_source(Connection& connection, const std::string& hash, std::int64_t max_bytes) {
  Query row(connection, "SELECT bytes, compressed FROM sources WHERE hash = ?");
  if (!row.with(hash).next()) connection.damaged("a source file is missing");
  std::string text(static_cast<std::size_t>(std::clamp<std::int64_t>(row.integer(), 0, max_bytes)), ' ');
  const std::span<const unsigned char> compressed = row.blob();
  uLongf size = text.size();
  const int code =
      uncompress(reinterpret_cast<Bytef*>(text.data()), &size, compressed.data(), compressed.size());
  if (code != Z_OK || hash_text(text) != hash) connection.damaged("a source file cannot be read");
  return text;
}

std::string read_files(Connection& connection, std::string_view file_hashes) {
  FileList files = parse_file_hashes(connection, file_hashes);
  std::int64_t bytes_left = max_spec_bytes;
  for (std::vector<std::string>& file : files) {
    file[1] = read_source(connection, file[1], bytes_left);
    bytes_left -= std::ssize(file[1]);
  }
  return file_list_text(files);
}

}  // namespace

std::int64_t spec_use_of(const Run& run, bool held_finals) {
  const std::int64_t started_ms = std::max<std::int64_t>(run.started_ms, 0);
  return held_finals ? started_ms : -1 - started_ms;
}

void write_spec_row(Connection& connection, const StoredSpec& spec, std::int64_t used_ms,
                    ReplaceSpec replace) {
  if (std::ssize(spec.files) > max_spec_bytes) {
    throw InputError(
        fmt::format("the sources of {} have {} bytes, which is too long to store; the limit is {} MiB",
                    spec.kernel, spec.files.size(), max_spec_bytes >> 20));
  }
  if (replace == ReplaceSpec::Never && read_spec_row(connection, spec.kernel, spec.fingerprint, false))
    return;

  const FileList files = parse_file_list(spec.files).value_or(FileList{});
  FileList hashes;
  for (const std::vector<std::string>& file : files) hashes.push_back({file[0], hash_text(file[1])});
  // The texts break a tie, so that the order of a merge does not matter.
  execute_with(connection,
               "INSERT INTO specs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (kernel, fingerprint) DO UPDATE SET "
               "used_ms = max(used_ms, excluded.used_ms), rules = excluded.rules, files = excluded.files, "
               "file_hashes = excluded.file_hashes WHERE ? OR (excluded.used_ms, excluded.rules, "
               "excluded.file_hashes, excluded.files) > (used_ms, rules, file_hashes, files)",
               spec.kernel, spec.fingerprint, used_ms, spec.rules, files.empty() ? spec.files : "",
               files.empty() ? "" : file_list_text(hashes), replace == ReplaceSpec::Always);
  if (connection.changed_rows() == 0) return;
  for (std::size_t i = 0; i < files.size(); ++i) write_source(connection, hashes[i][1], files[i][1]);
}

std::optional<StoredSpec> read_spec_row(Connection& connection, const std::string& kernel,
                                        const std::string& fingerprint, bool with_files) {
  Query row(connection, fmt::format("SELECT rules, {} FROM specs WHERE kernel = ? AND fingerprint = ?",
                                    with_files ? "files, file_hashes" : "'', ''"));
  if (!row.with(kernel, fingerprint).next()) return std::nullopt;
  StoredSpec spec{kernel, fingerprint, std::string(row.text()), std::string(row.text())};
  if (const std::string_view hashes = row.text(); !hashes.empty())
    spec.files = read_files(connection, hashes);
  return spec;
}

void compress_all_sources(Connection& connection) {
  const auto read_key = [](Query& row) {
    return std::tuple{std::string(row.text()), std::string(row.text()), row.integer()};
  };
  for (const auto& [kernel, fingerprint, used_ms] : read_rows(
           connection, "SELECT kernel, fingerprint, used_ms FROM specs WHERE file_hashes = ''", read_key)) {
    if (const std::optional<StoredSpec> spec = read_spec_row(connection, kernel, fingerprint, true))
      write_spec_row(connection, *spec, used_ms, ReplaceSpec::Always);
  }
}

void delete_unused_specs(Connection& connection) {
  connection.execute(
      "DELETE FROM specs WHERE rowid NOT IN (SELECT specs.rowid FROM runs CROSS JOIN specs "
      "USING (kernel, fingerprint))");
  std::set<std::string> used;
  for (Query specs(connection, "SELECT file_hashes FROM specs WHERE file_hashes <> ''"); specs.next();) {
    for (std::vector<std::string>& file : parse_file_hashes(connection, specs.text()))
      used.insert(std::move(file[1]));
  }
  const auto read_hash = [](Query& row) { return std::string(row.text()); };
  for (const std::string& hash : read_rows(connection, "SELECT hash FROM sources", read_hash)) {
    if (!used.contains(hash)) execute_with(connection, "DELETE FROM sources WHERE hash = ?", hash);
  }
}

}  // namespace warptune
