#include "server/api/parse.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>

#include <optional>

#include "server/api/validate.h"
#include "server/base/limits.h"
#include "server/base/utf8.h"

namespace mutuals::api {
namespace {

namespace protobuf = google::protobuf;

// The low three bits of a tag.
enum WireType { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

// Counts the values up to the input's limit. False once there are too many.
bool CountValues(const protobuf::Descriptor* type, protobuf::io::CodedInputStream& input,
                 size_t& count) {
  for (uint32_t tag = input.ReadTag(); tag != 0; tag = input.ReadTag()) {
    if (++count > limits::kRequestValues) return false;
    const uint32_t wire_type = tag & 7;
    if (uint64_t ignored = 0; wire_type == kVarint) input.ReadVarint64(&ignored);
    if (wire_type == kFixed64) input.Skip(8);
    if (wire_type == kFixed32) input.Skip(4);
    if (wire_type != kLengthDelimited) continue;

    const protobuf::FieldDescriptor* field = type->FindFieldByNumber(static_cast<int>(tag >> 3));
    const auto outer = input.ReadLengthAndPushLimit();
    if (field != nullptr && field->message_type() != nullptr &&
        !CountValues(field->message_type(), input, count)) {
      return false;
    }
    input.Skip(input.BytesUntilLimit());
    input.PopLimit(outer);
  }
  return true;
}

bool HasTooManyValues(std::string_view bytes, const protobuf::Descriptor& type) {
  // Each takes at least two bytes.
  if (bytes.size() <= 2 * limits::kRequestValues) return false;
  protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                       static_cast<int>(bytes.size()));
  size_t count = 0;
  return !CountValues(&type, input, count);
}

std::string PathOf(const protobuf::FieldDescriptor& field, int index) {
  return field.is_repeated() ? fmt::format("{}[{}]", field.name(), index) : field.name();
}

struct UnknownField {
  // Of the message that has it.
  std::string path;
  int number;
};

// A message's type and reflection are passed in, since asking each item of a long list is slow.
std::optional<UnknownField> FindUnknownField(const protobuf::Message& message,
                                             const protobuf::Descriptor& type,
                                             const protobuf::Reflection& reflection) {
  if (const protobuf::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    return UnknownField{"", unknown.field(0).number()};
  }
  for (int index = 0; index < type.field_count(); ++index) {
    const protobuf::FieldDescriptor* field = type.field(index);
    // The fields of a oneof are consecutive, and at most one is set.
    if (const protobuf::OneofDescriptor* oneof = field->real_containing_oneof()) {
      index += oneof->field_count() - 1;
      field = reflection.GetOneofFieldDescriptor(message, oneof);
      if (field == nullptr) continue;
    }
    // Parsing keeps only the key and the value of an entry in a map.
    if (field->type() != protobuf::FieldDescriptor::TYPE_MESSAGE || field->is_map()) continue;
    const bool repeated = field->is_repeated();
    const int count =
        repeated ? reflection.FieldSize(message, field) : reflection.HasField(message, field);
    const protobuf::Reflection* item_reflection = nullptr;
    for (int i = 0; i < count; ++i) {
      const protobuf::Message& item = repeated ? reflection.GetRepeatedMessage(message, field, i)
                                               : reflection.GetMessage(message, field);
      if (i == 0) item_reflection = item.GetReflection();
      std::optional<UnknownField> found =
          FindUnknownField(item, *field->message_type(), *item_reflection);
      if (!found) continue;
      found->path = PathOf(*field, i) + (found->path.empty() ? "" : ".") + found->path;
      return found;
    }
  }
  return std::nullopt;
}

// A failed parse leaves behind what it had read, the string that stopped it included.
std::optional<std::string> FindInvalidText(const protobuf::Message& message) {
  const protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const protobuf::FieldDescriptor* field : fields) {
    const bool repeated = field->is_repeated();
    const int last = repeated ? reflection.FieldSize(message, field) - 1 : 0;
    const std::string path = PathOf(*field, last);
    if (field->type() == protobuf::FieldDescriptor::TYPE_STRING) {
      const std::string text = repeated ? reflection.GetRepeatedString(message, field, last)
                                        : reflection.GetString(message, field);
      if (!IsUtf8(text)) return path;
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

absl::Status ParseRequest(std::string_view bytes, protobuf::Message& request) {
  const protobuf::Descriptor& type = *request.GetDescriptor();
  if (HasTooManyValues(bytes, type)) return TooManyValuesError();
  if (request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    const std::optional<UnknownField> unknown =
        FindUnknownField(request, type, *request.GetReflection());
    if (!unknown) return absl::OkStatus();
    return Invalid("{}: field {} is not one that this server knows; upgrade the server",
                   unknown->path.empty() ? "the request" : unknown->path, unknown->number);
  }
  if (const auto path = FindInvalidText(request)) return Invalid("{}: not UTF-8", *path);
  return Invalid("the request is not a {}", request.GetTypeName());
}

absl::Status TooManyValuesError() {
  return Invalid("the request has more than {} ids and other values; split it",
                 limits::kRequestValues);
}

absl::Status MissingRequestError() { return Invalid("the call has no request"); }

}  // namespace mutuals::api
