#include "server/engine/machine.h"

#include <span>
#include <utility>

#include "server/engine/tuned_model.h"

namespace mutuals::engine {

absl::StatusOr<Changes> Changes::Of(const stored::Record& record) {
  Changes changes;
  size_t count = 0;
  for (const stored::Write& write : record.writes()) count += write.operations_size();
  changes.all.reserve(count);
  for (const stored::Write& write : record.writes()) {
    RETURN_IF_ERROR(DecodeChanges(write, changes.all));
  }
  return changes;
}

void Changes::LookUpIn(std::shared_ptr<const State> recent) {
  std::vector<std::string_view> ids;
  ids.reserve(2 * all.size());
  for (const graph::Change& change : all) {
    ids.push_back(change.source);
    ids.push_back(change.target);
  }
  nodes.resize(ids.size());
  recent->view->FindAll(ids, nodes);
  looked_up_in = std::move(recent);
}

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

absl::StatusOr<std::vector<uint32_t>> Machine::Apply(const stored::Record& record,
                                                     const Changes& changes) {
  const store::Position next = FromStored(record.position());
  if (next.history != position_.history || next.sequence != position_.sequence + 1 ||
      record.parent_stamp() != position_.stamp) {
    return Error(Code::kAborted, "record {} of the log does not follow record {}", next.sequence,
                 position_.sequence);
  }

  std::vector<uint32_t> changed_counts;
  size_t start = 0;
  std::shared_ptr<Feeds> moved;
  for (const stored::Write& write : record.writes()) {
    if (write.has_model()) {
      model_ = std::make_shared<const TunedModel>(write.model());
      changed_counts.push_back(1);
      continue;
    }
    const size_t count = write.operations_size();
    std::span<const std::optional<graph::Node>> nodes = changes.nodes;
    if (!nodes.empty()) nodes = nodes.subspan(2 * start, 2 * count);
    changed_counts.push_back(graph_->Apply(std::span(changes.all).subspan(start, count), nodes));
    start += count;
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
