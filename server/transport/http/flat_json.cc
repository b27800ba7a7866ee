#include "server/transport/http/flat_json.h"

#include <simdjson.h>

namespace mutuals::transport {
namespace {

namespace protobuf = google::protobuf;
using Field = protobuf::FieldDescriptor;

// Each thread's parser keeps several times the longest text that it has seen.
constexpr size_t kLongest = 2048;

const Field* FindField(const protobuf::Descriptor& type, std::string_view name) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->name() == name || type.field(i)->json_name() == name) return type.field(i);
  }
  return nullptr;
}

bool Set(protobuf::Message& request, const Field* field, simdjson::dom::element value) {
  if (field == nullptr || field->is_repeated() || field->containing_oneof() != nullptr)
    return false;
  const protobuf::Reflection& reflection = *request.GetReflection();
  const Field::Type type = field->type();
  std::string_view text;
  uint64_t count = 0;
  bool flag = false;
  if (type == Field::TYPE_STRING && !value.get(text)) {
    reflection.SetString(&request, field, {text.data(), text.size()});
  } else if (type == Field::TYPE_UINT32 && !value.get(count) && count <= UINT32_MAX) {
    reflection.SetUInt32(&request, field, count);
  } else if (type == Field::TYPE_BOOL && !value.get(flag)) {
    reflection.SetBool(&request, field, flag);
  } else if (type == Field::TYPE_ENUM && !value.get(text)) {
    const auto* named = field->enum_type()->FindValueByName(std::string{text});
    if (named == nullptr) return false;
    reflection.SetEnum(&request, field, named);
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool ParseFlatJson(const std::string& json, protobuf::Message& request) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::object object;
  if (json.size() > kLongest || parser.parse(json).get(object)) return false;
  for (const auto [name, value] : object) {
    if (Set(request, FindField(*request.GetDescriptor(), name), value)) continue;
    request.Clear();
    return false;
  }
  return true;
}

}  // namespace mutuals::transport
