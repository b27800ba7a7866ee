// Decompresses a gzip file of one member or more. It calls inflate because gzread takes a damaged
// header after the first member for the end of the file, and reports no error. Not thread-safe.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdio>
#include <span>

#include "server/base/status.h"

namespace mutuals::edgelist {

class GzipReader {
 public:
  static constexpr int kFirstByte = 0x1F;  // No text begins with it.

  explicit GzipReader(FILE* file) : file_(file) { inflateInit2(&stream_, kGzipWindowBits); }
  GzipReader(const GzipReader&) = delete;
  ~GzipReader() { inflateEnd(&stream_); }

  // Returns how many bytes it read, which fill `buffer` unless the file ends first.
  absl::StatusOr<size_t> Read(std::span<char> buffer) {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream_.avail_out = buffer.size();
    while (stream_.avail_out > 0 && HasInput()) {
      int result = inflate(&stream_, Z_NO_FLUSH);
      if (result == Z_STREAM_END) result = inflateReset(&stream_);
      if (result != Z_OK) return Damaged(stream_.msg != nullptr ? stream_.msg : zError(result));
    }
    const bool inside_member = stream_.total_in > 0;
    if (stream_.avail_out > 0 && inside_member) return Damaged("cut short");
    return buffer.size() - stream_.avail_out;
  }

 private:
  static constexpr int kGzipWindowBits = MAX_WBITS + 16;

  static absl::Status Damaged(std::string_view cause) {
    return Error(Code::kDataLoss, "the gzip data is damaged ({}); fetch the file again", cause);
  }

  bool HasInput() {
    if (stream_.avail_in > 0) return true;
    stream_.next_in = input_.data();
    stream_.avail_in = std::fread(input_.data(), 1, input_.size(), file_);
    return stream_.avail_in > 0;
  }

  FILE* const file_;
  std::array<Bytef, 64 << 10> input_;
  z_stream stream_{};
};

}  // namespace mutuals::edgelist
