#include "server/client/request_encoder.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

namespace mutuals::client {
namespace {

using google::protobuf::io::CodedOutputStream;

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

class PairMessage {
 public:
  explicit PairMessage(const RequestEncoder::Pair& pair)
      : pair_(pair),
        time_(pair.time ? EncodedTimestamp(*pair.time) : std::string()),
        size_(FieldSize(v1::Edge::kSourceFieldNumber, pair.source.size()) +
              FieldSize(v1::Edge::kTargetFieldNumber, pair.target.size()) +
              (pair.time ? FieldSize(v1::Edge::kTimeFieldNumber, time_.size()) : 0)) {}

  size_t SizeAs(int field) const { return FieldSize(field, size_); }

  void WriteAs(int field, uint8_t* out) const {
    out = WriteText(v1::Edge::kSourceFieldNumber, pair_.source, OpenField(field, size_, out));
    out = WriteText(v1::Edge::kTargetFieldNumber, pair_.target, out);
    if (pair_.time) WriteText(v1::Edge::kTimeFieldNumber, time_, out);
  }

 private:
  const RequestEncoder::Pair& pair_;
  const std::string time_;
  const size_t size_;
};

constexpr int kEdges = v1::AddEdgesRequest::kEdgesFieldNumber;
constexpr int kChanges = v1::WriteRequest::kChangesFieldNumber;

}  // namespace

void RequestEncoder::AddEdge(const Pair& pair) {
  const PairMessage message(pair);
  message.WriteAs(kEdges, Extend(message.SizeAs(kEdges)));
}

void RequestEncoder::AddChange(v1::Change::KindCase kind, const Pair& pair) {
  const PairMessage message(pair);
  const size_t size = message.SizeAs(kind);  // A oneof's case is its field's number.
  message.WriteAs(kind, OpenField(kChanges, size, Extend(FieldSize(kChanges, size))));
}

void RequestEncoder::AddChange(std::string_view encoded) {
  WriteText(kChanges, encoded, Extend(FieldSize(kChanges, encoded.size())));
}

uint8_t* RequestEncoder::Extend(size_t bytes) {
  ++items_;
  size_ += bytes;
  if (size_ > buffer_.size()) buffer_.resize(2 * size_);
  return reinterpret_cast<uint8_t*>(&buffer_[size_ - bytes]);
}

}  // namespace mutuals::client
