#include "server/transfer/request_encoder.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "server/base/limits.h"
#include "server/base/relations.h"

namespace mutuals::transfer {
namespace {

using google::protobuf::io::CodedOutputStream;

// Two ids, and four fields with up to two bytes each of tag and of length.
constexpr size_t kMostBytesPerPair = 2 * limits::kIdBytes + 4 * 4;
constexpr size_t kBufferBytes = kMostBytesPerPair * limits::kChangesPerWrite;
static_assert(kBufferBytes <= limits::kRequestBytes);

// Of a field that holds a string or a message.
constexpr uint32_t Tag(int field) {
  constexpr uint32_t kLengthDelimited = 2;
  return field << 3 | kLengthDelimited;
}

size_t FieldSize(int field, size_t content) {
  return CodedOutputStream::VarintSize32(Tag(field)) + CodedOutputStream::VarintSize32(content) +
         content;
}

uint8_t* OpenField(int field, size_t content, uint8_t* out) {
  return CodedOutputStream::WriteVarint32ToArray(
      content, CodedOutputStream::WriteTagToArray(Tag(field), out));
}

uint8_t* WriteText(int field, std::string_view text, uint8_t* out) {
  return std::copy(text.begin(), text.end(), OpenField(field, text.size(), out));
}

}  // namespace

RequestEncoder::RequestEncoder(graph::Relation relation)
    : relation_(relation),
      buffer_(std::make_unique_for_overwrite<uint8_t[]>(kBufferBytes)),
      end_(buffer_.get()) {}

void RequestEncoder::Add(const edgelist::Pair& pair) {
  const size_t edge_size = FieldSize(v1::Edge::kSourceFieldNumber, pair.source.size()) +
                           FieldSize(v1::Edge::kTargetFieldNumber, pair.target.size());
  uint8_t* out = end_;
  if (relation_ == graph::Relation::kEdge) {
    out = OpenField(v1::AddEdgesRequest::kEdgesFieldNumber, edge_size, out);
  } else {
    const int kind = InfoOf(relation_).api_link;  // A oneof's case is its field's number.
    out = OpenField(v1::WriteRequest::kChangesFieldNumber, FieldSize(kind, edge_size), out);
    out = OpenField(kind, edge_size, out);
  }
  out = WriteText(v1::Edge::kSourceFieldNumber, pair.source, out);
  end_ = WriteText(v1::Edge::kTargetFieldNumber, pair.target, out);
  ++pairs_;
}

void RequestEncoder::Clear() {
  end_ = buffer_.get();
  pairs_ = 0;
}

}  // namespace mutuals::transfer
