#pragma once

#include <csignal>
#include <filesystem>
#include <optional>
#include <string_view>

namespace warptune {

/// Postpones the signals that end a program, such as SIGINT and SIGTERM, until the object is destroyed. It
/// acts on the calling thread.
class PostponedSignals {
 public:
  PostponedSignals();
  PostponedSignals(const PostponedSignals&) = delete;
  PostponedSignals& operator=(const PostponedSignals&) = delete;
  ~PostponedSignals();

  /// Returns whether one of the signals is waiting to be delivered.
  bool any_arrived() const;

 private:
  sigset_t postponed_{};
};

/// Is the destination of every file that the user asks warptune to write.
///
/// - The contents go to a draft, which `commit` renames, so the file is replaced completely or not at all.
/// - A symbolic link is followed, even if its target does not exist yet. The permissions and, where the
/// system
///   allows it, the owner of an existing file are kept.
/// - A device, a pipe or an open descriptor, such as /dev/stdout, is written to and never replaced.
/// - Text never replaces a database, and nothing replaces a database's journal.
/// - While a draft exists, signals that end the program are postponed. After one has arrived, `write` and
///   `commit` throw, and the destructor removes the draft before the signal takes effect.
///
/// The constructor throws InputError if the file cannot be written. The other functions throw Error.
class OutputFile {
 public:
  enum class Contents {
    Text,      ///< The caller passes the bytes to `write`.
    Database,  ///< SQLite writes to `draft_path`. The caller decides whether the old file may be replaced.
  };

  OutputFile(std::filesystem::path file, Contents contents);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);

  /// Returns the path of an empty file to open as a database. Close the database before `commit`.
  const std::filesystem::path& draft_path() const;

  void commit();

 private:
  void open_destination();
  void open_draft(const std::filesystem::path& folder);
  void copy_draft_to_stream();
  void remove_draft() noexcept;
  void discard() noexcept;
  void throw_if_interrupted() const;

  std::filesystem::path file_;    ///< The name that the user gave.
  std::filesystem::path target_;  ///< The file at the end of its links.
  Contents contents_;
  std::optional<PostponedSignals> signals_;
  std::filesystem::path draft_path_;
  int draft_ = -1;
  int stream_ = -1;  ///< The device, pipe or descriptor, if the destination is one.
};

/// Returns whether `file` is a device, a pipe or an open descriptor, so that writing to it replaces nothing.
bool is_stream(const std::filesystem::path& file);

/// Returns whether `file` is "-", or a name for standard output such as /dev/stdout.
bool is_standard_output(const std::filesystem::path& file);

}  // namespace warptune
