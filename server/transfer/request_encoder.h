// Encodes pairs as one write request: an AddEdgesRequest for edges, and otherwise a WriteRequest.
//
// It writes the wire format straight from the file's text. Building a message would allocate three
// objects for each pair, and cost several times what reading the file does. Not thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "core/graph/node.h"
#include "server/edgelist/reader.h"

namespace mutuals::transfer {

class RequestEncoder {
 public:
  explicit RequestEncoder(graph::Relation relation);

  // At most limits::kChangesPerWrite times between calls of Clear.
  void Add(const edgelist::Pair& pair);
  void Clear();

  size_t pairs() const { return pairs_; }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(buffer_.get()),
            static_cast<size_t>(end_ - buffer_.get())};
  }

 private:
  graph::Relation relation_;
  std::unique_ptr<uint8_t[]> buffer_;
  uint8_t* end_;
  size_t pairs_ = 0;
};

}  // namespace mutuals::transfer
