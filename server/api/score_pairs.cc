#include "core/rank/pair.h"
#include "server/api/rpcs.h"
#include "server/api/validate.h"
#include "server/base/limits.h"

namespace mutuals::api {
namespace {

// Finding both ids and their lists.
constexpr uint64_t kPairWork = 32 * rank::kLookupWork;

}  // namespace

absl::Status Validate(const v1::ScorePairsRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(
      CheckEach("pairs", request.pairs(), limits::kPairsPerRead,
                [](const v1::Edge& pair) { return CheckPair(pair.source(), pair.target()); }));
  return min_revision.RaiseTo(request.min_revision());
}

absl::Status Answer(const v1::ScorePairsRequest& request, Read& read,
                    v1::ScorePairsResponse& reply) {
  read.worker.meter.Expect(request.pairs_size() * kPairWork);
  reply.set_revision(read.state.revision);
  for (int i = 0; i < request.pairs_size(); ++i) reply.add_scores();
  read.for_each(request.pairs_size(), [&](size_t i, Worker& worker) {
    worker.meter.Spend(kPairWork);
    const graph::View& view = read.view();
    const v1::Edge& pair = request.pairs(i);
    const rank::PairScores scores = rank::ScorePair(
        view, view.Find(pair.source()), view.Find(pair.target()), worker.scratch, worker.meter);
    v1::PairScore& out = *reply.mutable_scores(i);
    out.set_common_neighbors(scores.common_neighbors);
    out.set_jaccard(scores.jaccard);
    out.set_resource_allocation(scores.resource_allocation);
    out.set_adamic_adar(scores.adamic_adar);
    out.set_preferential_attachment(scores.preferential_attachment);
    out.set_total_neighbors(scores.total_neighbors);
    out.set_connected(scores.connected);
  });
  return absl::OkStatus();
}

}  // namespace mutuals::api
