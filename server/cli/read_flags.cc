#include "server/cli/read_flags.h"

#include <algorithm>
#include <limits>

#include "server/cli/times.h"

namespace mutuals::cli {
namespace {

// The key ends at the first `=`, so the value may hold anything. Values for one key and one
// operator share a filter, which makes them alternatives.
absl::Status AddFilter(const std::string& text, v1::SuggestFriendsRequest& request) {
  const size_t equals = text.find('=');
  std::string key = text.substr(0, equals);
  const bool negated = key.ends_with('!');
  if (negated) key.pop_back();
  if (key.empty() || equals == std::string::npos || equals + 1 == text.size()) {
    return UsageError("--filter takes KEY=VALUE or KEY!=VALUE, as in age=minor, not {:?}", text);
  }
  auto& filters = *request.mutable_filters();
  const auto found = std::find_if(filters.begin(), filters.end(), [&](const v1::Filter& filter) {
    return filter.key() == key && filter.any_of().empty() == negated;
  });
  v1::Filter& filter = found == filters.end() ? *filters.Add() : *found;
  filter.set_key(key);
  *(negated ? filter.add_none_of() : filter.add_any_of()) = text.substr(equals + 1);
  return absl::OkStatus();
}

}  // namespace

void BindMinRevision(CommandLine& line, std::string& revision) {
  line.Text("--min-revision", "REVISION", revision,
            "Wait until the server has the write that returned this revision");
  line.RequireUtf8("--min-revision");
}

void SuggestFlags::Bind(CommandLine& line, std::string_view seed_flag) {
  line.Number("--limit", limit, 1, limits::kSuggestions, "How many suggestions a node gets");
  line.Choice("--scorer", scorer,
              {
                  {"adamic-adar", v1::SCORER_ADAMIC_ADAR},
                  {"common-neighbors", v1::SCORER_COMMON_NEIGHBORS},
                  {"jaccard", v1::SCORER_JACCARD},
                  {"learned", v1::SCORER_LEARNED},
                  {"preferential-attachment", v1::SCORER_PREFERENTIAL_ATTACHMENT},
                  {"resource-allocation", v1::SCORER_RESOURCE_ALLOCATION},
              },
              "What to rank by");
  line.Repeated("--exclude", "ID", exclude, "Do not suggest this node");
  line.RequireUtf8("--exclude");
  line.Number("--min-mutuals", min_mutuals, 0, std::numeric_limits<uint32_t>::max(),
              "Leave out candidates with fewer mutuals");
  line.Number("--max-named-mutuals", max_named_mutuals, 0, limits::kNamedMutuals,
              "How many mutuals to name in each suggestion");
  line.Number("--max-named-groups", max_named_groups, 0, limits::kNamedGroups,
              "How many shared groups to name in each suggestion");
  line.Text("--active-within", "SPAN", active_within,
            "Suggest only nodes with a touch or a dated edge this recent: 30d, 12h");
  line.Switch("--fill-with-popular", fill_with_popular,
              "Fill a short page with the most followed nodes");
  line.Repeated("--filter", "KEY=VALUE", filters,
                "Suggest only nodes with this label, or with KEY!=VALUE only those without it. "
                "Several values for one key are alternatives");
  line.Repeated("--same", "KEY", same, "Suggest only nodes whose label equals the viewer's");
  line.Repeated(seed_flag, "ID", seeds, "Answer as if the viewer also had an edge to this node");
  line.Text("--similar-to", "ID", similar_to, "Suggest nodes that are like this one");
  line.Repeated("--candidate", "ID", candidates, "Rank only these nodes, even with no mutual");
  line.Text("--rotation", "TEXT", rotation,
            "Draw the page from the best four pages; the same text gives the same page");
  for (const char* flag : {"--filter", "--same", "--similar-to", "--candidate", "--rotation"}) {
    line.RequireUtf8(flag);
  }
  line.RequireUtf8(seed_flag);
  BindMinRevision(line, min_revision);
}

absl::StatusOr<v1::SuggestFriendsRequest> SuggestFlags::ToRequest() const {
  if (similar_to == "") return UsageError("--similar-to needs an id");
  if (similar_to && (!seeds.empty() || scorer == v1::SCORER_LEARNED)) {
    return UsageError("--similar-to cannot be combined with {}",
                      seeds.empty() ? "--scorer learned" : "--seed");
  }
  if (!candidates.empty() && fill_with_popular) {
    return UsageError("--candidate and --fill-with-popular cannot be combined");
  }
  v1::SuggestFriendsRequest request;
  request.set_limit(limit);
  request.set_scorer(scorer);
  request.mutable_exclude()->Add(exclude.begin(), exclude.end());
  request.set_min_mutuals(min_mutuals);
  request.set_max_named_mutuals(max_named_mutuals);
  request.set_max_named_groups(max_named_groups);
  if (active_within) {
    ASSIGN_OR_RETURN(*request.mutable_active_within(),
                     ParseSpanFlag("--active-within", *active_within));
  }
  request.set_fill_with_popular(fill_with_popular);
  request.set_min_revision(min_revision);
  for (const std::string& filter : filters) RETURN_IF_ERROR(AddFilter(filter, request));
  for (const std::string& key : same) {
    if (key.empty()) return UsageError("--same needs a key");
    v1::Filter& filter = *request.add_filters();
    filter.set_key(key);
    filter.set_same_as_viewer(true);
  }
  request.mutable_seeds()->Add(seeds.begin(), seeds.end());
  request.set_similar_to(similar_to.value_or(""));
  for (const std::string& id : candidates) request.mutable_candidates()->add_nodes(id);
  request.set_rotation(rotation);
  return request;
}

}  // namespace mutuals::cli
