#include "server/reconcile/pair_comparison.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <google/protobuf/util/time_util.h>

#include "server/base/relations.h"

namespace mutuals::reconcile {
namespace {

absl::Status Add(Partitions& partitions, PairIds ids, uint64_t microseconds) {
  return partitions.Add(absl::HashOf(ids), {ids.first, ids.second, microseconds});
}

graph::Time TimeOf(const Spool::Record& pair) { return graph::Time(graph::Duration(pair.number)); }

}  // namespace

absl::Status PairComparison::AddWanted(std::string_view source, std::string_view target,
                                       graph::Time time) {
  return Add(wanted_, Oriented(is_symmetric_, source, target), time.time_since_epoch().count());
}

absl::Status PairComparison::ReadServer(const client::Client& client,
                                        const std::string& min_revision,
                                        const std::stop_token& stop) {
  using google::protobuf::util::TimeUtil;
  v1::ExportRequest request;
  request.set_relation(InfoOf(relation_).api);
  request.set_min_revision(min_revision);
  return client.Read(&client::Stub::Export, request, [&](const v1::ExportResponse& part) {
    for (int i = 0; i < part.pairs_size(); ++i) {
      const int64_t until =
          i < part.until_size() ? TimeUtil::TimestampToMicroseconds(part.until(i)) : 0;
      RETURN_IF_ERROR(Add(on_server_, {part.pairs(i).source(), part.pairs(i).target()}, until));
    }
    return CheckStop(stop);
  });
}

absl::Status PairComparison::Compare(Spool wanted, const Spool& on_server, Difference& difference) {
  const bool is_snooze = relation_ == graph::Relation::kSnooze;
  absl::flat_hash_map<PairIds, graph::Time> missing;
  missing.reserve(wanted.size());
  RETURN_IF_ERROR(wanted.Load());
  RETURN_IF_ERROR(wanted.ForEach([&](const Spool::Record& pair) {
    graph::Time& time = missing[PairIds(pair.first, pair.second)];
    time = is_snooze ? TimeOf(pair) : Earliest(time, TimeOf(pair));
    return absl::OkStatus();
  }));

  Drift& drift = difference.drift;
  RETURN_IF_ERROR(on_server.ForEach([&](const Spool::Record& pair) {
    ++drift.on_server;
    const auto found = missing.find(PairIds(pair.first, pair.second));
    if (found == missing.end()) {
      ++drift.removed;
      return difference.removals.Unlink(relation_, pair.first, pair.second,
                                        ChangeSet::Cooldown::kNone);
    }
    const graph::Time time = found->second;
    missing.erase(found);
    if (!is_snooze || time == TimeOf(pair)) return absl::OkStatus();
    ++drift.changed;
    return difference.others.Link(relation_, pair.first, pair.second, time);
  }));

  drift.added += missing.size();
  for (const auto& [ids, time] : missing) {
    RETURN_IF_ERROR(difference.others.Link(relation_, ids.first, ids.second, time));
  }
  return absl::OkStatus();
}

}  // namespace mutuals::reconcile
