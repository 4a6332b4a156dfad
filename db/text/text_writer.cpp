#include "db/text/text_writer.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "db/base/letter_case.hpp"

namespace warptune {
namespace {

constexpr unsigned flush_bytes = 1U << 16;

std::shared_ptr<z_stream> make_gzip_compressor() {
  constexpr int gzip_window_bits = 16 + MAX_WBITS;
  constexpr int default_memory_level = 8;
  std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* finished) {
    deflateEnd(finished);
    delete finished;
  });
  if (deflateInit2(stream.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  return stream;
}

}  // namespace

TextWriter::TextWriter(const std::filesystem::path& file) : file_(file, OutputFile::Contents::Text) {
  if (lower_case(file.extension()) == ".gz") compressor_ = make_gzip_compressor();
}

void TextWriter::write(std::string_view text) {
  while (!text.empty()) {
    const std::size_t count = std::min(text.size(), flush_bytes - pending_.size());
    pending_ += text.substr(0, count);
    text.remove_prefix(count);
    if (pending_.size() == flush_bytes) flush(false);
  }
}

void TextWriter::flush(bool at_end) {
  if (compressor_) {
    std::string packed(flush_bytes, '\0');
    compressor_->next_in = reinterpret_cast<Bytef*>(pending_.data());
    compressor_->avail_in = static_cast<uInt>(pending_.size());
    do {
      compressor_->next_out = reinterpret_cast<Bytef*>(packed.data());
      compressor_->avail_out = flush_bytes;
      deflate(compressor_.get(), at_end ? Z_FINISH : Z_NO_FLUSH);
      file_.write({packed.data(), flush_bytes - compressor_->avail_out});
    } while (compressor_->avail_out == 0);
  } else {
    file_.write(pending_);
  }
  pending_.clear();
}

void TextWriter::commit() {
  flush(true);
  file_.commit();
}

}  // namespace warptune
