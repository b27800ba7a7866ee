#include "server/transport/http/json_parser.h"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "server/api/parse.h"
#include "server/api/validate.h"
#include "server/base/limits.h"
#include "server/base/utf8.h"
#include "server/transport/http/flat_json.h"

namespace mutuals::transport {
namespace {

namespace protobuf = google::protobuf;
using api::Invalid;
using Json = nlohmann::json;

// Protobuf's errors quote the name or the value at fault, however long it is.
constexpr size_t kLongestError = 300;

// Refuses what Protobuf's parser would guess at. That takes text that is not JSON, flattens nested
// lists, and drops a null from a list, which would shift the answers of a batch.
class SyntaxCheck final : public Json::json_sax_t {
 public:
  const absl::Status& status() const { return status_; }

  bool start_object(size_t /*size*/) override { return Open(/*list=*/false); }
  bool start_array(size_t /*size*/) override { return NotInList("a list") && Open(/*list=*/true); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool null() override { return NotInList("null"); }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return Fail(Invalid("the request is not valid JSON, at byte {}", position));
  }

  bool key(std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool binary(Json::binary_t&) override { return true; }

 private:
  bool Open(bool list) {
    is_list_.push_back(list);
    return is_list_.size() <= limits::kJsonDepth ||
           Fail(Invalid("the request is nested more than {} deep", limits::kJsonDepth));
  }

  bool Close() {
    is_list_.pop_back();
    return true;
  }

  bool NotInList(std::string_view what) {
    return is_list_.empty() || !is_list_.back() ||
           Fail(Invalid("the request has {} inside a list", what));
  }

  bool Fail(absl::Status status) {
    status_ = std::move(status);
    return false;
  }

  std::vector<bool> is_list_;
  absl::Status status_;
};

protobuf::util::TypeResolver& Resolver() {
  static protobuf::util::TypeResolver* const kResolver =
      protobuf::util::NewTypeResolverForDescriptorPool("type.googleapis.com",
                                                       protobuf::DescriptorPool::generated_pool());
  return *kResolver;
}

}  // namespace

absl::Status ParseJsonRequest(const std::string& json, protobuf::Message& request) {
  if (ParseFlatJson(json, request)) return absl::OkStatus();
  if (json.empty()) return Invalid("the request is empty; send {{}} for one with no fields");
  if (!IsUtf8(json)) return Invalid("the request is not UTF-8");
  if (SyntaxCheck check; !Json::sax_parse(json, &check)) return check.status();

  std::string binary;
  const protobuf::util::Status converted = protobuf::util::JsonToBinaryString(
      &Resolver(), "type.googleapis.com/" + request.GetTypeName(), json, &binary);
  if (converted.ok()) return api::ParseRequest(binary, request);
  std::string_view cause(converted.message().data(), converted.message().size());
  // It begins with the path of the field, which may be empty.
  if (cause.starts_with(": ")) cause.remove_prefix(2);
  return Invalid("the request is not a {}: {}", request.GetDescriptor()->name(),
                 cause.substr(0, std::min(cause.find('\n'), kLongestError)));
}

}  // namespace mutuals::transport
