#include "server/engine/stored_timeline.h"

#include <algorithm>

namespace mutuals::engine {
namespace {

using graph::EdgeHistory;
using storage::v1::EdgeHistories;

constexpr int kCounts = EdgeHistory::kHalfLives.size();

void AppendHistory(const EdgeHistory& history, EdgeHistories& histories) {
  histories.add_firsts(history.first);
  histories.add_lasts(history.last);
  for (const float count : history.counts) histories.add_counts(count);
}

bool HasSize(const EdgeHistories& histories, int size) {
  return histories.firsts_size() == size && histories.lasts_size() == size &&
         histories.counts_size() == size * kCounts;
}

EdgeHistory HistoryAt(const EdgeHistories& histories, int index) {
  EdgeHistory history = {histories.firsts(index), histories.lasts(index)};
  std::copy_n(&histories.counts()[index * kCounts], kCounts, history.counts.begin());
  return history;
}

}  // namespace

void Append(graph::Node node, const graph::Activity& activity, storage::v1::Activities& chunk) {
  chunk.add_nodes(node);
  chunk.add_last_actives(activity.last_active);
  AppendHistory(activity.edges, *chunk.mutable_histories());
}

void Append(const graph::Journal::Entry& entry, storage::v1::Journal& chunk) {
  chunk.add_sources(entry.source);
  chunk.add_targets(entry.target);
  chunk.add_times(entry.time);
  for (const EdgeHistory& history : entry.before)
    AppendHistory(history, *chunk.mutable_histories());
}

bool Load(const storage::v1::Activities& chunk, graph::Loader& loader) {
  const int size = chunk.nodes_size();
  bool valid = chunk.last_actives_size() == size && HasSize(chunk.histories(), size);
  for (int i = 0; valid && i < size; ++i) {
    valid = loader.SetActivity(chunk.nodes(i),
                               {HistoryAt(chunk.histories(), i), chunk.last_actives(i)});
  }
  return valid;
}

bool Load(const storage::v1::Journal& chunk, graph::Loader& loader) {
  const int size = chunk.sources_size();
  const EdgeHistories& histories = chunk.histories();
  bool valid =
      chunk.targets_size() == size && chunk.times_size() == size && HasSize(histories, 2 * size);
  for (int i = 0; valid && i < size; ++i) {
    valid = loader.AddToJournal({chunk.sources(i),
                                 chunk.targets(i),
                                 chunk.times(i),
                                 {HistoryAt(histories, 2 * i), HistoryAt(histories, 2 * i + 1)}});
  }
  return valid;
}

}  // namespace mutuals::engine
