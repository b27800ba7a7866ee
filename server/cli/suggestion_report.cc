#include "server/cli/suggestion_report.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <vector>

#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

std::string CountedMutuals(uint32_t count, const v1::SuggestFriendsRequest& request,
                           v1::GraphKind kind) {
  const bool follows = kind == v1::GRAPH_KIND_FOLLOWS;
  if (!request.similar_to().empty()) {
    return fmt::format("shares {} with {}", Counted(count, follows ? "follower" : "friend"),
                       Printable(request.similar_to()));
  }
  if (!follows) return Counted(count, "mutual friend");
  return fmt::format("followed by {} that {} follows", Counted(count, "account"),
                     Printable(request.node()));
}

// ": ana, bo, …" if `ids` are only some of `count`. Nothing if there are none.
std::string Named(const google::protobuf::RepeatedPtrField<std::string>& ids, uint32_t count) {
  std::vector<std::string> names;
  for (const std::string& id : ids) names.push_back(Printable(id));
  if (names.empty()) return "";
  if (names.size() < count) names.emplace_back("…");
  return fmt::format(": {}", fmt::join(names, ", "));
}

}  // namespace

std::string WhySuggested(const v1::Suggestion& suggestion, const v1::SuggestFriendsRequest& request,
                         v1::GraphKind kind) {
  std::vector<std::string> reasons;
  if (suggestion.origin() == v1::ORIGIN_POPULAR) {
    reasons.emplace_back("popular");
  } else if (suggestion.origin() == v1::ORIGIN_GIVEN) {
    reasons.emplace_back("given");
  } else if (suggestion.origin() != v1::ORIGIN_GROUP) {
    reasons.push_back(CountedMutuals(suggestion.mutual_count(), request, kind) +
                      Named(suggestion.mutuals(), suggestion.mutual_count()));
  }
  if (const uint32_t groups = suggestion.shared_group_count(); groups > 0) {
    reasons.push_back(Counted(groups, "shared group") + Named(suggestion.groups(), groups));
  }
  return fmt::to_string(fmt::join(reasons, "; "));
}

std::string NameOf(v1::Reason reason) {
  if (!v1::Reason_IsValid(reason)) return fmt::format("reason {}", static_cast<int>(reason));
  return absl::AsciiStrToLower(
      absl::StrReplaceAll(v1::Reason_Name(reason), {{"REASON_", ""}, {"_", " "}}));
}

std::string_view MeaningOf(v1::Reason reason) {
  switch (reason) {
    case v1::REASON_SELF:
      return "It is the viewer";
    case v1::REASON_CONNECTED:
      return "The viewer already has an edge to it, or it is a --seed";
    case v1::REASON_BLOCKED:
      return "One of the two has blocked the other";
    case v1::REASON_DISMISSED:
      return "The viewer has dismissed it";
    case v1::REASON_SNOOZED:
      return "It is snoozed for the viewer, by request or by the removal cooldown";
    case v1::REASON_PENDING:
      return "A request between the two awaits an answer";
    case v1::REASON_NOT_SUGGESTIBLE:
      return "It is suggested to nobody";
    case v1::REASON_EXCLUDED:
      return "--exclude names it";
    case v1::REASON_POLICY:
      return "A label that must match differs, or one of the two lacks it";
    case v1::REASON_FILTER:
      return "It fails a --filter or --same";
    case v1::REASON_INACTIVE:
      return "It has no touch or dated edge as recent as --active-within asks";
    case v1::REASON_TOO_FEW_MUTUALS:
      return "It has fewer mutuals than --min-mutuals, which is 2 by default with --seed";
    case v1::REASON_NOT_A_CANDIDATE:
      return "It has no mutual or shared group, or --candidate or --similar-to leaves it out";
    default:
      return "";  // From a newer server.
  }
}

}  // namespace mutuals::cli
