#include "server/transport/http/json_parser.h"

#include <absl/strings/strip.h>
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
constexpr char kByteOrderMark[] = "\xEF\xBB\xBF";

// Refuses what Protobuf's parser would guess at. That takes text that is not JSON, flattens nested
// lists, drops a null from a list, which would shift the answers of a batch, and takes a null label
// for an empty one, which removes it. This also stops at too many values, before they are
// converted.
class SyntaxCheck final : public Json::json_sax_t {
 public:
  const absl::Status& status() const { return status_; }

  bool start_object(size_t /*size*/) override {
    return Count() && Open(key_is_labels_ ? Container::kLabels : Container::kMessage);
  }
  bool start_array(size_t /*size*/) override {
    return IsIn(Container::kList) ? Fail(Invalid("the request has a list inside a list"))
                                  : Open(Container::kList);
  }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool null() override {
    if (IsIn(Container::kList)) return Fail(Invalid("the request has null inside a list"));
    if (IsIn(Container::kLabels))
      return Fail(Invalid("a label is null; an empty string removes one"));
    return Count();
  }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return Fail(Invalid("the request is not valid JSON, at byte {}", position));
  }

  bool key(std::string& name) override {
    key_is_labels_ = name == "labels";
    return true;
  }
  bool string(std::string&) override { return Count(); }
  bool boolean(bool) override { return Count(); }
  bool number_integer(int64_t) override { return Count(); }
  bool number_unsigned(uint64_t) override { return Count(); }
  bool number_float(double, const std::string&) override { return Count(); }
  bool binary(Json::binary_t&) override { return Count(); }

 private:
  enum class Container { kMessage, kList, kLabels };

  bool IsIn(Container container) const { return !open_.empty() && open_.back() == container; }

  bool Open(Container container) {
    open_.push_back(container);
    return open_.size() <= limits::kJsonDepth ||
           Fail(Invalid("the request is nested more than {} deep", limits::kJsonDepth));
  }

  bool Close() {
    open_.pop_back();
    key_is_labels_ = false;
    return true;
  }

  // The request itself is not one.
  bool Count() {
    return open_.empty() || ++values_ <= limits::kRequestValues || Fail(api::TooManyValuesError());
  }

  bool Fail(absl::Status status) {
    status_ = std::move(status);
    return false;
  }

  std::vector<Container> open_;
  bool key_is_labels_ = false;
  size_t values_ = 0;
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

  const absl::string_view text = absl::StripPrefix(json, kByteOrderMark);
  std::string binary;
  const protobuf::util::Status converted = protobuf::util::JsonToBinaryString(
      &Resolver(), "type.googleapis.com/" + request.GetTypeName(), {text.data(), text.size()},
      &binary);
  if (converted.ok()) return api::ParseRequest(binary, request);
  std::string_view cause(converted.message().data(), converted.message().size());
  // It begins with the path of the field, which may be empty.
  if (cause.starts_with(": ")) cause.remove_prefix(2);
  return Invalid("the request does not fit {}: {}", request.GetDescriptor()->name(),
                 cause.substr(0, std::min(cause.find('\n'), kLongestError)));
}

}  // namespace mutuals::transport
