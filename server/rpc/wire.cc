#include "server/rpc/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <optional>

#include "server/base/limits.h"
#include "server/rpc/handlers/validate.h"

namespace mutuals::rpc {
namespace {

namespace protobuf = google::protobuf;

// Counts the values up to the input's limit, stopping once there are too many.
void CountValues(const protobuf::Descriptor& type, protobuf::io::CodedInputStream& input,
                 size_t& count) {
  using Format = protobuf::internal::WireFormatLite;
  for (uint32_t tag = input.ReadTag(); tag != 0 && ++count <= limits::kRequestValues;
       tag = input.ReadTag()) {
    const protobuf::FieldDescriptor* field = type.FindFieldByNumber(Format::GetTagFieldNumber(tag));
    if (field != nullptr && field->message_type() != nullptr &&
        Format::GetTagWireType(tag) == Format::WIRETYPE_LENGTH_DELIMITED) {
      const auto outer = input.ReadLengthAndPushLimit();
      CountValues(*field->message_type(), input, count);
      input.PopLimit(outer);
    } else if (!Format::SkipField(&input, tag)) {
      return;
    }
  }
}

bool HasTooManyValues(grpc::ByteBuffer& bytes, const protobuf::Descriptor& type) {
  // Each takes at least two bytes.
  if (bytes.Length() <= 2 * limits::kRequestValues) return false;
  grpc::ProtoBufferReader reader(&bytes);
  protobuf::io::CodedInputStream input(&reader);
  size_t count = 0;
  CountValues(type, input, count);
  return count > limits::kRequestValues;
}

// A failed parse leaves behind what it had read, the string that stopped it included.
std::optional<std::string> FindInvalidText(const protobuf::Message& message) {
  const protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const protobuf::FieldDescriptor* field : fields) {
    const bool repeated = field->is_repeated();
    const int last = repeated ? reflection.FieldSize(message, field) - 1 : 0;
    const std::string path = repeated ? fmt::format("{}[{}]", field->name(), last) : field->name();
    if (field->type() == protobuf::FieldDescriptor::TYPE_STRING) {
      const std::string text = repeated ? reflection.GetRepeatedString(message, field, last)
                                        : reflection.GetString(message, field);
      if (!protobuf::internal::IsStructurallyValidUTF8(text)) return path;
    } else if (field->type() == protobuf::FieldDescriptor::TYPE_MESSAGE) {
      const auto inner =
          FindInvalidText(repeated ? reflection.GetRepeatedMessage(message, field, last)
                                   : reflection.GetMessage(message, field));
      if (inner) return path + "." + *inner;
    }
  }
  return std::nullopt;
}

}  // namespace

absl::Status Parse(grpc::ByteBuffer& bytes, protobuf::Message& request) {
  if (!bytes.Valid()) return Invalid("the call has no request");
  if (HasTooManyValues(bytes, *request.GetDescriptor())) {
    return Invalid("the request has more than {} ids and other values; split it",
                   limits::kRequestValues);
  }
  const bool parsed = [&] {
    grpc::ProtoBufferReader reader(&bytes);
    return reader.status().ok() && request.ParseFromZeroCopyStream(&reader);
  }();
  bytes.Clear();
  if (parsed) return absl::OkStatus();
  if (const auto path = FindInvalidText(request)) return Invalid("{}: not UTF-8", *path);
  return Invalid("the request is not a {}", request.GetTypeName());
}

absl::Status Serialize(const protobuf::Message& reply, grpc::ByteBuffer& bytes) {
  const size_t size = reply.ByteSizeLong();
  if (size > limits::kReplyBytes) return ReplyTooLarge();
  grpc::Slice slice(size);
  reply.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  grpc::ByteBuffer(&slice, 1).Swap(&bytes);
  return absl::OkStatus();
}

grpc::Status ToGrpc(const absl::Status& status) {
  // The two libraries number their codes alike.
  return {static_cast<grpc::StatusCode>(status.code()), std::string(MessageOf(status))};
}

std::string_view AuthorizationOf(const grpc::ServerContext& context) {
  const auto& metadata = context.client_metadata();
  const auto found = metadata.find("authorization");
  if (found == metadata.end()) return {};
  return {found->second.data(), found->second.size()};
}

engine::Clock::time_point DeadlineOf(const grpc::ServerContext& context) {
  constexpr std::chrono::hours kAsGoodAsNone{24 * 365};
  const auto deadline = context.deadline();
  if (deadline == decltype(deadline)::max()) return engine::Clock::time_point::max();
  const auto left = deadline - std::chrono::system_clock::now();
  return engine::Clock::now() + std::min<engine::Clock::duration>(left, kAsGoodAsNone);
}

}  // namespace mutuals::rpc
