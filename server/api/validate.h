// The checks that requests share. Each message begins with the path of the field at fault, and none
// repeats an id.
#pragma once

#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <string_view>
#include <utility>

#include "core/graph/node.h"
#include "server/base/status.h"

namespace mutuals::api {

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return Error(Code::kInvalidArgument, format, std::forward<Args>(args)...);
}

absl::Status ReplyTooLarge();

absl::Status CheckId(std::string_view field, std::string_view id);
absl::Status CheckPair(std::string_view source, std::string_view target);
absl::Status CheckAtMost(std::string_view field, size_t value, size_t limit);

// Checks the number of `items`, then each one, naming the index of the first at fault.
template <typename Items, typename Check>
absl::Status CheckEach(std::string_view field, const Items& items, size_t limit, Check&& check) {
  if (static_cast<size_t>(items.size()) > limit) {
    return Invalid("{}: {} items, but the limit is {}", field, items.size(), limit);
  }
  for (int i = 0; i < items.size(); ++i) {
    if (absl::Status status = check(items[i]); !status.ok()) {
      return Annotate(fmt::format("{}[{}]", field, i), status);
    }
  }
  return absl::OkStatus();
}

template <typename Ids>
absl::Status CheckIds(std::string_view field, const Ids& ids, size_t limit,
                      std::string_view noun = "the id") {
  return CheckEach(field, ids, limit, [&](std::string_view id) { return CheckId(noun, id); });
}

// Both round up.
absl::StatusOr<graph::Time> ToTime(std::string_view field, const google::protobuf::Timestamp& time);
absl::StatusOr<graph::Duration> ToDuration(std::string_view field,
                                           const google::protobuf::Duration& duration,
                                           std::chrono::years limit);

// Of something that has happened, so not far ahead of the server's clock. It rounds down to a
// second.
absl::StatusOr<graph::Time> ToPastTime(std::string_view field,
                                       const google::protobuf::Timestamp& time);

// From the API's enum.
absl::StatusOr<graph::Relation> ToRelation(int relation);

}  // namespace mutuals::api
