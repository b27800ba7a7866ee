#include "server/engine/state_machine.h"

#include <algorithm>
#include <span>
#include <utility>

#include "server/base/random_id.h"
#include "server/engine/tuned_model.h"

namespace mutuals::engine {

absl::StatusOr<Changes> Changes::Of(const stored::Record& record) {
  Changes changes;
  size_t count = 0;
  for (const stored::Write& write : record.writes()) count += write.operations_size();
  changes.all.reserve(count);
  for (const stored::Write& write : record.writes()) {
    ASSIGN_OR_RETURN(LabelBuffer labels, DecodeChanges(write, changes.all));
    if (labels) changes.labels.push_back(std::move(labels));
  }
  return changes;
}

bool Changes::only_links() const {
  return std::ranges::all_of(all, [](const graph::Change& change) {
    return change.action == graph::Change::Action::kLink;
  });
}

void Changes::LookUpIn(StatePtr recent) {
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

StateMachine::StateMachine(std::shared_ptr<graph::Graph> graph, const stored::Manifest& manifest)
    : graph_(std::move(graph)), position_(FromStored(manifest.position())) {
  Feeds feeds;
  for (const stored::Feed& feed : manifest.feeds()) MoveFeed(feed, feeds);
  feeds_ = std::make_shared<const Feeds>(std::move(feeds));
  if (manifest.has_model()) model_ = std::make_shared<const TunedModel>(manifest.model());
  Epochs epochs;
  for (const stored::Epoch& epoch : manifest.epochs()) epochs.push_back(FromStored(epoch));
  if (epochs.empty()) epochs.push_back({.id = position_.history});
  epochs_ = std::make_shared<const Epochs>(std::move(epochs));
}

absl::StatusOr<std::vector<uint32_t>> StateMachine::Apply(
    const stored::Record& record, const Changes& changes,
    const std::function<void()>& between_steps) {
  const store::Position next = FromStored(record.position());
  if (next.history != position_.history || next.sequence != position_.sequence + 1 ||
      record.parent_stamp() != position_.stamp) {
    return Error(Code::kAborted, "record {} of the log does not follow record {}", next.sequence,
                 position_.sequence);
  }

  graph_->SetTime(graph::Time(graph::Duration(record.time())));
  std::vector<uint32_t> changed_counts;
  size_t start = 0;
  std::shared_ptr<Feeds> moved;
  for (const stored::Write& write : record.writes()) {
    if (write.has_model()) {
      model_ = std::make_shared<const TunedModel>(write.model());
      changed_counts.push_back(1);
      continue;
    }
    if (write.has_policy()) {
      changed_counts.push_back(graph_->SetPolicy(FromStored(write.policy())));
      continue;
    }
    const size_t count = write.operations_size();
    const auto own = std::span(changes.all).subspan(start, count);
    changed_counts.push_back(
        changes.nodes.empty()
            ? graph_->ApplyInSteps(own, between_steps)
            : graph_->Apply(own, std::span(changes.nodes).subspan(2 * start, 2 * count)));
    start += count;
    if (!write.has_feed()) continue;
    if (!moved) feeds_ = moved = std::make_shared<Feeds>(*feeds_);
    MoveFeed(write.feed(), *moved);
  }
  if (record.has_epoch()) {
    Epochs epochs = *epochs_;
    epochs.push_back(FromStored(record.epoch()));
    epochs_ = std::make_shared<const Epochs>(std::move(epochs));
  }
  position_ = next;
  return changed_counts;
}

StatePtr StateMachine::Publish() {
  return std::make_shared<const State>(State{graph_, graph_->Publish(), feeds_, model_, epochs_,
                                             position_,
                                             Revision{epoch().id, position_.sequence}.ToString()});
}

void BeginHistory(const store::Position& start, uint64_t instance, stored::Manifest& manifest) {
  *manifest.mutable_position() = ToStored(start);
  manifest.clear_epochs();
  *manifest.add_epochs() = ToStored(Epoch{start.history, 0, instance});
}

store::Position StartOfNewHistory() { return {RandomId(), 0, RandomId()}; }

void MoveFeed(const stored::Feed& feed, Feeds& feeds) {
  if (feed.position().empty()) {
    feeds.erase(feed.name());
    return;
  }
  Feed& moved = feeds[feed.name()];
  moved.position = feed.position();
  if (feed.has_as_of()) moved.as_of = graph::Time(graph::Duration(feed.as_of()));
}

}  // namespace mutuals::engine
