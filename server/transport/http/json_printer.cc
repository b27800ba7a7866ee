#include "server/transport/http/json_printer.h"

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <array>
#include <charconv>
#include <cmath>

namespace mutuals::transport {
namespace {

namespace protobuf = google::protobuf;
using Field = protobuf::FieldDescriptor;
using protobuf::Message;
using protobuf::Reflection;
using protobuf::util::TimeUtil;

class Printer {
 public:
  // Enough for a page of ten suggestions.
  Printer() { out_.reserve(2048); }

  std::string TakeText() { return std::move(out_); }

  void PrintMessage(const Message& message) {
    const protobuf::Descriptor& type = *message.GetDescriptor();
    if (type.well_known_type() == protobuf::Descriptor::WELLKNOWNTYPE_TIMESTAMP) {
      return PrintString(TimeUtil::ToString(static_cast<const protobuf::Timestamp&>(message)));
    }
    if (type.well_known_type() == protobuf::Descriptor::WELLKNOWNTYPE_DURATION) {
      return PrintString(TimeUtil::ToString(static_cast<const protobuf::Duration&>(message)));
    }
    const Reflection& reflection = *message.GetReflection();
    Append('{');
    for (int i = 0; i < type.field_count(); ++i) PrintField(message, reflection, type.field(i));
    End('}');
  }

 private:
  // Stands for the index of a field that is not repeated.
  static constexpr int kSingle = -1;

  void PrintField(const Message& message, const Reflection& reflection, const Field* field) {
    const int count = field->is_repeated() ? reflection.FieldSize(message, field)
                                           : reflection.HasField(message, field);
    if (count == 0) return;
    Append('"', field->name(), "\":");
    if (field->is_map()) {
      Append('{');
      for (int i = 0; i < count; ++i) PrintEntry(reflection.GetRepeatedMessage(message, field, i));
      End('}');
    } else if (field->is_repeated()) {
      Append('[');
      for (int i = 0; i < count; ++i) {
        PrintValue(message, reflection, field, i);
        Append(',');
      }
      End(']');
    } else {
      PrintValue(message, reflection, field, kSingle);
    }
    Append(',');
  }

  void PrintEntry(const Message& entry) {
    PrintValue(entry, *entry.GetReflection(), entry.GetDescriptor()->map_key(), kSingle);
    Append(':');
    PrintValue(entry, *entry.GetReflection(), entry.GetDescriptor()->map_value(), kSingle);
    Append(',');
  }

  void PrintValue(const Message& message, const Reflection& reflection, const Field* field,
                  int index) {
    const auto get = [&](auto single, auto repeated, auto... more) -> decltype(auto) {
      return index == kSingle ? (reflection.*single)(message, field, more...)
                              : (reflection.*repeated)(message, field, index, more...);
    };
    switch (field->cpp_type()) {
      case Field::CPPTYPE_BOOL:
        return Append(get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false");
      case Field::CPPTYPE_INT32:
        return PrintNumber(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
      case Field::CPPTYPE_UINT32:
        return PrintNumber(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
      // JavaScript would round these as numbers.
      case Field::CPPTYPE_INT64:
        return PrintString(
            fmt::to_string(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64)));
      case Field::CPPTYPE_UINT64:
        return PrintString(
            fmt::to_string(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64)));
      case Field::CPPTYPE_FLOAT:
        return PrintReal(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
      case Field::CPPTYPE_DOUBLE:
        return PrintReal(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
      case Field::CPPTYPE_ENUM:
        return PrintEnum(*field->enum_type(),
                         get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue));
      case Field::CPPTYPE_STRING:
        return PrintString(get(&Reflection::GetStringReference,
                               &Reflection::GetRepeatedStringReference, &scratch_));
      case Field::CPPTYPE_MESSAGE:
        return PrintMessage(index == kSingle
                                ? reflection.GetMessage(message, field)
                                : reflection.GetRepeatedMessage(message, field, index));
    }
  }

  void PrintNumber(auto number) {
    std::array<char, 32> digits;
    out_.append(digits.data(),
                std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
  }

  void PrintReal(auto number) {
    if (std::isfinite(number)) return PrintNumber(number);
    PrintString(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
  }

  void PrintEnum(const protobuf::EnumDescriptor& type, int number) {
    const protobuf::EnumValueDescriptor* value = type.FindValueByNumber(number);
    value != nullptr ? Append('"', value->name(), '"') : PrintNumber(number);
  }

  void PrintString(std::string_view text) {
    Append('"');
    for (const char byte : text) {
      if (static_cast<unsigned char>(byte) < ' ') {
        out_ += fmt::format("\\u{:04x}", static_cast<int>(byte));
        continue;
      }
      if (byte == '"' || byte == '\\') out_.push_back('\\');
      out_.push_back(byte);
    }
    Append('"');
  }

  void Append(const auto&... parts) { ((out_ += parts), ...); }

  // Each member of an object or a list is followed by a comma, which the last must give up.
  void End(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_.push_back(bracket);
  }

  std::string out_;
  std::string scratch_;
};

}  // namespace

std::string ToJson(const Message& message) {
  Printer printer;
  printer.PrintMessage(message);
  return printer.TakeText();
}

}  // namespace mutuals::transport
