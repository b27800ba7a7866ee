#include "tests/core/ask_core.h"

#include "core/rank/id_resolver.h"

namespace mutuals::test {
namespace {

// Calls `ask(query, target, scratch)`.
template <typename Ask>
auto WithQuery(const graph::View& view, const Request& request, const std::string& target,
               Ask ask) {
  // Shared by every test on this thread, so that one query that leaves it dirty spoils the next.
  thread_local rank::Scratch scratch;
  rank::IdResolver resolver(view);
  const auto resolve = [&](const Ids& ids) {
    return resolver.ResolveAll(std::vector<std::string_view>(ids.begin(), ids.end()));
  };
  const std::vector<graph::Node> exclude = resolve(request.exclude);
  const std::vector<graph::Node> seeds = resolve(request.seeds);
  const auto candidates = request.candidates ? resolve(*request.candidates) : resolve({});
  rank::Query query = {.viewer = resolver.Resolve(request.viewer),
                       .scorer = request.scorer,
                       .limit = request.limit,
                       .min_mutuals = request.min_mutuals,
                       .exclude = exclude,
                       .fill_with_popular = request.fill_with_popular,
                       .filters = request.filters,
                       .seeds = seeds,
                       .rotation = request.rotation,
                       .active_since = request.active_since,
                       .now = request.now};
  if (request.candidates) query.candidates = candidates;
  if (!request.similar_to.empty()) query.similar_to = resolver.Resolve(request.similar_to);
  const graph::Node target_node = resolver.Resolve(target);
  query.absent_ids = resolver.absent_ids();
  return ask(query, target_node, scratch);
}

}  // namespace

std::vector<Answer> Suggest(const graph::View& view, const Request& request, rank::Plan plan,
                            const rank::Model* model, rank::Meter meter) {
  const auto ask = [&](rank::Query query, graph::Node /*target*/, rank::Scratch& scratch) {
    query.plan = plan;
    query.model = model;
    if (model != nullptr) query.scorer = rank::Scorer::kLearned;
    std::vector<Answer> page;
    for (const rank::Suggestion& each : rank::Suggest(view, query, scratch, meter)) {
      page.push_back({std::string(IdOf(view, query, each.node)), each.score, each.mutual_count});
    }
    return page;
  };
  return WithQuery(view, request, request.viewer, ask);
}

rank::Explanation Explain(const graph::View& view, const Request& request,
                          const std::string& target) {
  return WithQuery(view, request, target,
                   [&](const rank::Query& query, graph::Node node, rank::Scratch& scratch) {
                     rank::Meter meter;
                     return rank::Explain(view, query, node, scratch, meter);
                   });
}

}  // namespace mutuals::test
