// Encodes one write request: an AddEdgesRequest or a WriteRequest.
//
// It writes the wire format straight from the text of the ids. Building a message would allocate
// three objects for each pair, and cost several times what reading a file does. Not thread-safe.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mutuals/v1/mutuals.pb.h"

namespace mutuals::client {

// Keeps a write far below the limits on its bytes and on its values, even with 32 short labels a
// row.
inline constexpr size_t kAimedBytesPerWrite = 1 << 20;

class RequestEncoder {
 public:
  // An Edge, a Membership, or a Snooze that ends at `time`.
  struct Pair {
    std::string_view source;
    std::string_view target;
    std::optional<absl::Time> time;
  };

  // For an AddEdgesRequest.
  void AddEdge(const Pair& pair);
  // For a WriteRequest.
  void AddChange(v1::Change::KindCase kind, const Pair& pair);
  void AddChange(std::string_view encoded);

  void Clear() { size_ = items_ = 0; }

  size_t items() const { return items_; }
  std::string_view bytes() const { return {buffer_.data(), size_}; }

 private:
  // Counts an item, and returns where its bytes go.
  uint8_t* Extend(size_t bytes);

  std::string buffer_;
  size_t size_ = 0;
  size_t items_ = 0;
};

}  // namespace mutuals::client
