// Reads the fields of a message of PostgreSQL's replication protocol.
#pragma once

#include <cstdint>
#include <string_view>

namespace mutuals::sync {

class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  // False once a read has passed the end. Such a read gives zeros or less text.
  bool ok() const { return ok_; }

  std::string_view Bytes(size_t count) {
    ok_ &= count <= rest_.size();
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  template <typename Integer>
  Integer Read() {
    uint64_t value = 0;
    for (const char byte : Bytes(sizeof(Integer))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<Integer>(value);
  }

  // Text that ends in a NUL.
  std::string_view String() {
    const std::string_view text = Bytes(rest_.find('\0'));
    Bytes(1);
    return text;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace mutuals::sync
