#include "server/cli/read_flags.h"

#include <limits>

namespace mutuals::cli {

void BindMinRevision(CommandLine& line, std::string& revision) {
  line.Text("--min-revision", "REVISION", revision,
            "Wait until the server has the write that returned this revision");
  line.RequireUtf8("--min-revision");
}

void SuggestFlags::Bind(CommandLine& line) {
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
  line.Switch("--fill-with-popular", fill_with_popular,
              "Fill a short page with the most followed nodes");
  BindMinRevision(line, min_revision);
}

v1::SuggestFriendsRequest SuggestFlags::ToRequest() const {
  v1::SuggestFriendsRequest request;
  request.set_limit(limit);
  request.set_scorer(scorer);
  request.mutable_exclude()->Add(exclude.begin(), exclude.end());
  request.set_min_mutuals(min_mutuals);
  request.set_max_named_mutuals(max_named_mutuals);
  request.set_fill_with_popular(fill_with_popular);
  request.set_min_revision(min_revision);
  return request;
}

}  // namespace mutuals::cli
