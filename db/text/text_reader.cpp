#include "db/text/text_reader.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "db/base/error.hpp"
#include "db/text/text_file.hpp"

namespace warptune {
namespace {

constexpr unsigned piece_bytes = 1U << 16;

}  // namespace

TextReader::TextReader(std::filesystem::path file, std::size_t max_bytes)
    : file_(std::move(file)), stream_(gzopen(file_.c_str(), "rbe"), gzclose), max_bytes_(max_bytes) {
  if (!stream_) refuse(std::generic_category().message(errno));
  std::error_code no_size;
  const auto size = std::filesystem::file_size(file_, no_size);
  if (!no_size && size > max_bytes_ && gzdirect(stream_.get()) != 0) refuse_size();
}

void TextReader::refuse(std::string_view reason) const {
  throw InputError(fmt::format("cannot read {}: {}", file_.string(), reason));
}

void TextReader::refuse_size() const {
  constexpr std::size_t mib = std::size_t{1} << 20;
  refuse(max_bytes_ % mib == 0 ? fmt::format("it holds more than the limit of {} MiB", max_bytes_ / mib)
                               : fmt::format("it holds more than the limit of {} bytes", max_bytes_));
}

std::string_view TextReader::read_bytes() {
  bytes_.resize(piece_bytes);
  const int count = gzread(stream_.get(), bytes_.data(), piece_bytes);
  const int system_error = errno;
  int status = Z_OK;
  gzerror(stream_.get(), &status);
  if (status == Z_ERRNO) refuse(std::generic_category().message(system_error));
  if (status == Z_BUF_ERROR) refuse("its gzip data is cut short");
  if (count < 0) refuse("its gzip data is damaged");
  bytes_read_ += static_cast<std::size_t>(count);
  if (bytes_read_ > max_bytes_) refuse_size();
  return {bytes_.data(), static_cast<std::size_t>(count)};
}

std::string_view TextReader::next() {
  text_.clear();
  for (bool more = true; more && text_.empty();) {
    const std::string_view bytes = read_bytes();
    more = !bytes.empty();
    if (!decoder_ && bytes.starts_with(database_signature))
      refuse("it is a database, which `merge` reads and other commands take with --db");
    if (!decoder_) decoder_.emplace(bytes);
    if (!decoder_->decode(bytes, text_)) refuse("it is not text in UTF-8 or UTF-16");
  }
  return text_;
}

}  // namespace warptune
