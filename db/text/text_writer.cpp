#include "db/text/text_writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "db/base/error.hpp"
#include "db/base/hash.hpp"
#include "db/base/precondition.hpp"

namespace warptune {
namespace {

std::string cannot_write(const std::filesystem::path& file) {
  const std::string reason = std::generic_category().message(errno);
  return fmt::format("cannot write {}: {}", file.string(), reason);
}

}  // namespace

TextWriter::TextWriter(std::filesystem::path file) : file_(std::move(file)) {
  struct stat old{};
  const bool exists = stat(file_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(file_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || access(file_.c_str(), W_OK) == 0) {
    open_draft();
    if (exists && descriptor_ >= 0) fchmod(descriptor_, old.st_mode & 0777);
  }
  // zlib closes the descriptor that it is given, so it gets a copy. Ours stays open for fsync.
  if (descriptor_ >= 0)
    stream_ = gzdopen(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), file_.extension() == ".gz" ? "wb" : "wbT");
  if (stream_ == nullptr) {
    const std::string message = cannot_write(file_);
    discard();
    throw InputError(message);
  }
}

void TextWriter::open_draft() {
  std::error_code unresolved;
  target_ = std::filesystem::canonical(file_, unresolved);
  if (unresolved) target_ = file_;
  draft_ = target_.parent_path() / (".warptune-" + random_id());
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

TextWriter::~TextWriter() { discard(); }

void TextWriter::discard() noexcept {
  if (stream_ != nullptr) gzclose(stream_);
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void TextWriter::fail() const { throw Error(cannot_write(file_)); }

void TextWriter::write(std::string_view text) {
  precondition(stream_ != nullptr, "the file is not committed yet");
  if (gzfwrite(text.data(), 1, text.size(), stream_) != text.size()) fail();
}

void TextWriter::commit() {
  precondition(stream_ != nullptr, "the file is not committed yet");
  if (gzclose(std::exchange(stream_, nullptr)) != Z_OK) fail();
  if (draft_.empty()) return;
  if (fsync(descriptor_) != 0 || std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

}  // namespace warptune
