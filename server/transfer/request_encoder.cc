#include "server/transfer/request_encoder.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "server/base/limits.h"
#include "server/base/relations.h"

namespace mutuals::transfer {
namespace {

using google::protobuf::io::CodedOutputStream;

// Two varints of up to ten bytes, with their tags.
constexpr size_t kMostTimestampBytes = 2 * 11;
// Two ids, a time, and five fields with up to two bytes each of tag and of length.
constexpr size_t kMostBytesPerPair = 2 * limits::kIdBytes + kMostTimestampBytes + 5 * 4;
constexpr size_t kBufferBytes = kMostBytesPerPair * limits::kChangesPerWrite;
static_assert(kBufferBytes <= limits::kRequestBytes);

static_assert(+v1::Snooze::kSourceFieldNumber == v1::Edge::kSourceFieldNumber &&
                  +v1::Snooze::kTargetFieldNumber == v1::Edge::kTargetFieldNumber &&
                  +v1::Snooze::kUntilFieldNumber == v1::Edge::kTimeFieldNumber,
              "a Snooze is written as a dated Edge");
static_assert(+v1::Membership::kNodeFieldNumber == v1::Edge::kSourceFieldNumber &&
                  +v1::Membership::kGroupFieldNumber == v1::Edge::kTargetFieldNumber,
              "a Membership is written as an Edge");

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

std::string EncodedTimestamp(absl::Time time) {
  const timespec parts = absl::ToTimespec(time);
  google::protobuf::Timestamp timestamp;
  timestamp.set_seconds(parts.tv_sec);
  timestamp.set_nanos(static_cast<int32_t>(parts.tv_nsec));
  return timestamp.SerializeAsString();
}

}  // namespace

RequestEncoder::RequestEncoder(graph::Relation relation)
    : relation_(relation),
      buffer_(std::make_unique_for_overwrite<uint8_t[]>(kBufferBytes)),
      end_(buffer_.get()) {}

void RequestEncoder::Add(const edgelist::Pair& pair) {
  const bool is_snooze = relation_ == graph::Relation::kSnooze;
  const bool has_time = is_snooze || pair.time;
  const std::string time =
      !has_time
          ? std::string()
          : EncodedTimestamp(is_snooze ? pair.until
                                       : absl::FromUnixSeconds(static_cast<int64_t>(*pair.time)));
  const size_t edge_size = FieldSize(v1::Edge::kSourceFieldNumber, pair.source.size()) +
                           FieldSize(v1::Edge::kTargetFieldNumber, pair.target.size()) +
                           (has_time ? FieldSize(v1::Edge::kTimeFieldNumber, time.size()) : 0);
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
  if (has_time) end_ = WriteText(v1::Edge::kTimeFieldNumber, time, end_);
  ++pairs_;
}

void RequestEncoder::Clear() {
  end_ = buffer_.get();
  pairs_ = 0;
}

}  // namespace mutuals::transfer
