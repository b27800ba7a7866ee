#include "server/engine/machine.h"

#include <span>
#include <utility>

#include "server/engine/tuned_model.h"

namespace mutuals::engine {

Machine::Machine(std::shared_ptr<graph::Graph> graph, Feeds feeds, store::Position position,
                 std::shared_ptr<const TunedModel> model)
    : graph_(std::move(graph)),
      feeds_(std::make_shared<const Feeds>(std::move(feeds))),
      position_(position),
      model_(std::move(model)) {}

std::unique_ptr<Machine> Machine::Create(graph::Kind kind) {
  return std::make_unique<Machine>(std::make_shared<graph::Graph>(kind), Feeds(),
                                   StartOfNewHistory());
}

absl::StatusOr<std::vector<uint32_t>> Machine::Apply(const stored::Record& record) {
  const store::Position next = FromStored(record.position());
  if (next.history != position_.history || next.sequence != position_.sequence + 1 ||
      record.parent_stamp() != position_.stamp) {
    return Error(Code::kAborted, "record {} of the log does not follow record {}", next.sequence,
                 position_.sequence);
  }
  changes_.clear();
  for (const stored::Write& write : record.writes())
    RETURN_IF_ERROR(DecodeChanges(write, changes_));

  std::vector<uint32_t> changed_counts;
  std::span<const graph::Change> rest = changes_;
  std::shared_ptr<Feeds> moved;
  for (const stored::Write& write : record.writes()) {
    if (write.has_model()) {
      model_ = std::make_shared<const TunedModel>(write.model());
      changed_counts.push_back(1);
      continue;
    }
    changed_counts.push_back(graph_->Apply(rest.first(write.operations_size())));
    rest = rest.subspan(write.operations_size());
    if (!write.has_feed()) continue;
    if (!moved) feeds_ = moved = std::make_shared<Feeds>(*feeds_);
    MoveFeed(write.feed(), *moved);
  }
  position_ = next;
  return changed_counts;
}

std::shared_ptr<const State> Machine::Publish() {
  return std::make_shared<const State>(
      State{graph_, graph_->Publish(), feeds_, position_,
            Revision{position_.history, position_.sequence}.ToString(), model_});
}

void MoveFeed(const stored::Feed& feed, Feeds& feeds) {
  if (feed.position().empty()) {
    feeds.erase(feed.name());
  } else {
    feeds[feed.name()] = feed.position();
  }
}

}  // namespace mutuals::engine
