// JSON for random messages of every unary method, against Protobuf's own functions.
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <random>

#include "server/api/methods.h"
#include "server/transport/http/flat_json.h"
#include "server/transport/http/json_parser.h"
#include "server/transport/http/json_printer.h"
#include "tests/server/status_matchers.h"

namespace mutuals::transport {
namespace {

namespace protobuf = google::protobuf;
using Field = protobuf::FieldDescriptor;
using protobuf::Message;
using protobuf::Reflection;

class JsonTest : public testing::Test {
 protected:
  // Calls `check` with many random messages of each unary method's request or reply.
  template <typename Check>
  void ForRandom(const Message* api::Method::*prototype, Check check) {
    for (const api::Method& method : api::Methods()) {
      for (int round = 0; method.*prototype != nullptr && round < 100; ++round) {
        const std::unique_ptr<Message> message((method.*prototype)->New());
        Fill(*message);
        check(*message);
      }
    }
  }

  static std::string ProtobufJson(const Message& message, bool proto_names) {
    protobuf::util::JsonPrintOptions options;
    options.preserve_proto_field_names = proto_names;
    std::string json;
    EXPECT_TRUE(protobuf::util::MessageToJsonString(message, &json, options).ok());
    return json;
  }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::mt19937_64 random_{1};

 private:
  void Fill(Message& message) {
    const protobuf::Descriptor& type = *message.GetDescriptor();
    if (type.FindFieldByName("nanos") != nullptr) {
      message.GetReflection()->SetInt64(&message, type.field(0), random_() % 4'000'000'000);
      message.GetReflection()->SetInt32(&message, type.field(1), OneOf({0, 5, 5'000, 5'000'000}));
      return;
    }
    for (int i = 0; i < type.field_count(); ++i) {
      const Field* field = type.field(i);
      const int count = random_() % (field->is_repeated() ? 4 : 2);
      for (int item = 0; item < (type.map_key() != nullptr ? 1 : count); ++item)
        Add(message, field);
    }
  }

  void Add(Message& message, const Field* field) {
    const Reflection& reflection = *message.GetReflection();
    const auto put = [&](auto set, auto add, auto value) {
      (reflection.*(field->is_repeated() ? add : set))(&message, field, value);
    };
    const uint64_t bits = OneOf<uint64_t>({0, 1, UINT64_MAX, random_()});
    switch (field->type()) {
      case Field::TYPE_BOOL:
        return put(&Reflection::SetBool, &Reflection::AddBool, bits != 0);
      case Field::TYPE_UINT32:
        return put(&Reflection::SetUInt32, &Reflection::AddUInt32, bits);
      case Field::TYPE_UINT64:
        return put(&Reflection::SetUInt64, &Reflection::AddUInt64, bits);
      case Field::TYPE_DOUBLE:
        return put(&Reflection::SetDouble, &Reflection::AddDouble,
                   OneOf({std::bit_cast<double>(bits), 0.1, 3.0, 1e21, HUGE_VAL, -HUGE_VAL}));
      case Field::TYPE_ENUM:
        return put(&Reflection::SetEnumValue, &Reflection::AddEnumValue, random_() % 8);
      case Field::TYPE_STRING:
        return put(&Reflection::SetString, &Reflection::AddString,
                   Text(field->containing_type()->map_key() != nullptr));
      case Field::TYPE_MESSAGE:
        return Fill(field->is_repeated() ? *reflection.AddMessage(&message, field)
                                         : *reflection.MutableMessage(&message, field));
      default:
        FAIL() << field->full_name() << " is of a new kind; see that ToJson prints it, and add it";
    }
  }

  std::string Text(bool distinct) {
    std::string text = distinct ? std::to_string(random_()) : "";
    while (random_() % 4 != 0) {
      text += OneOf<std::string>({"a", ",", "\"", "\\", "é", "\u2028", "😀",
                                  std::string(1, static_cast<char>(random_() % 128))});
    }
    return text;
  }
};

TEST_F(JsonTest, EveryReplyPrintsAsProtobufWouldPrintIt) {
  ForRandom(&api::Method::reply, [](const Message& reply) {
    EXPECT_EQ(nlohmann::json::parse(ToJson(reply)),
              nlohmann::json::parse(ProtobufJson(reply, /*proto_names=*/true)));
  });
}

TEST_F(JsonTest, EveryRequestParsesInEitherSpelling) {
  ForRandom(&api::Method::request, [](const Message& request) {
    for (const bool proto_names : {false, true}) {
      const std::string json = ProtobufJson(request, proto_names);
      const std::unique_ptr<Message> parsed(request.New());
      EXPECT_OK(ParseJsonRequest(json, *parsed)) << json;
      EXPECT_TRUE(protobuf::util::MessageDifferencer::Equals(request, *parsed)) << json;
    }
  });
}

TEST_F(JsonTest, TheShortcutTakesOnlyWhatProtobufReadsTheSameWay) {
  int taken = 0;
  ForRandom(&api::Method::request, [&](const Message& request) {
    const protobuf::Descriptor& type = *request.GetDescriptor();
    for (int round = 0; round < 20 && type.field_count() > 0; ++round) {
      const auto member = [&] {
        const Field* field = type.field(random_() % type.field_count());
        return fmt::format(R"("{}":{})", OneOf({field->name(), field->json_name()}),
                           OneOf({"null", "true", "false", "0", "7", "-1", "1.5", "4294967296",
                                  R"("")", R"("7")", R"("\u0000\ud83d\ude00")", R"("\ud800")",
                                  R"("SCORER_JACCARD")", "\"\xff\"", "[]", "{}"}));
      };
      const std::string json = fmt::format("{{{},{}}}", member(), member());
      const std::unique_ptr<Message> ours(request.New());
      const std::unique_ptr<Message> expected(request.New());
      if (ParseFlatJson(json, *ours)) {
        ++taken;
        EXPECT_TRUE(protobuf::util::JsonStringToMessage(json, expected.get()).ok()) << json;
      }
      EXPECT_TRUE(protobuf::util::MessageDifferencer::Equals(*ours, *expected)) << json;
    }
  });
  EXPECT_GT(taken, 200);
}

TEST_F(JsonTest, AValueOfTheWrongKindIsAtWorstAnInvalidArgument) {
  int refused = 0;
  ForRandom(&api::Method::request, [&](const Message& request) {
    nlohmann::json json = nlohmann::json::parse(ToJson(request));
    nlohmann::json* part = &json;
    while (part->is_structured() && !part->empty() && random_() % 5 != 0) {
      part = &*std::next(part->begin(), random_() % part->size());
    }
    *part = nlohmann::json::parse(OneOf({"null", "true", "-1", "1e300", R"("")", R"("x")", "[]",
                                         "[1]", "[{}]", "{}", R"({"":{}})", R"({"seconds":[]})"}));
    const std::unique_ptr<Message> parsed(request.New());
    const absl::Status status = ParseJsonRequest(json.dump(), *parsed);
    EXPECT_THAT(status.code(), testing::AnyOf(Code::kOk, Code::kInvalidArgument));
    refused += !status.ok();
  });
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace mutuals::transport
