#include "core/graph/popularity.h"

#include <algorithm>

namespace mutuals::graph {
namespace {

// Every commit copies the overlay, and folding it in rewrites the base. This balances the two.
constexpr size_t kMaxChurn = 256;
// About as many cache misses as a core keeps in flight.
constexpr size_t kRowsAhead = 32;

}  // namespace

Popularity Popularity::Scan(const Tables& tables, uint64_t version, Node node_limit) {
  Popularity result(tables, version);
  std::vector<Entry> entries;
  for (Node node = 0; node < node_limit; ++node) {
    const NodeSet incoming = result.incoming_->Read(node, version);
    if (!result.Qualifies(node, incoming)) continue;
    entries.push_back(result.EntryFor(node, incoming));
    if (entries.size() == 2 * kKept) {
      std::ranges::nth_element(entries, entries.begin() + (kKept - 1), result.Order());
      entries.resize(kKept);
      result.RaiseFloorTo(entries.back());
    }
  }
  std::ranges::sort(entries, result.Order());
  result.SetBase(std::move(entries));
  return result;
}

Popularity Popularity::Next(std::span<const Node> changed, Node node_limit,
                            PendingVersion& pending) const {
  Popularity next = *this;
  next.version_ = pending.version();
  std::erase_if(next.overlay_, [&](const Entry& entry) {
    return incoming_->ReadStamped(entry.node, next.version_).version == next.version_;
  });
  const size_t unchanged = next.overlay_.size();
  for (size_t i = 0; i < changed.size(); ++i) {
    if (i + kRowsAhead < changed.size()) {
      incoming_->Prefetch(changed[i + kRowsAhead]);
      tables_->ids.Prefetch(changed[i + kRowsAhead]);
    }
    const Node node = changed[i];
    next.size_ -= Qualifies(node, incoming_->Read(node, version_));
    const NodeSet incoming = incoming_->Read(node, next.version_);
    if (Qualifies(node, incoming)) next.overlay_.push_back(EntryFor(node, incoming));
  }
  const auto added = next.overlay_.begin() + unchanged;
  next.size_ += next.overlay_.end() - added;
  std::sort(added, next.overlay_.end(), Order());
  std::inplace_merge(next.overlay_.begin(), added, next.overlay_.end(), Order());
  pending.Charge(overlay_.size() * sizeof(Entry));

  const bool depleted = !complete() && next.size_ < kMinKept;
  const size_t stale = base_->size() + next.overlay_.size() - next.size_;
  if (!depleted && std::max(stale, next.overlay_.size()) <= kMaxChurn) return next;

  pending.Charge(base_->size() * sizeof(Entry));
  if (depleted) return Scan(*tables_, next.version_, node_limit);
  std::vector<Entry> merged;
  merged.reserve(std::min(next.size_, kKept + 1));
  next.Merge([&](const Entry& entry, const NodeSet& /*incoming*/) {
    merged.push_back(entry);
    return merged.size() <= kKept;
  });
  next.SetBase(std::move(merged));
  return next;
}

bool Popularity::Qualifies(Node node, const NodeSet& incoming) const {
  if (incoming.empty() || incoming.size() < floor_.followers) return false;
  const Floor own = {incoming.size()};
  return VisibilityOf(incoming).suggestible &&
         WinsTie(own, floor_, [&] { return tables_->ids[node] <= floor_.id; });
}

Popularity::Entry Popularity::EntryFor(Node node, const NodeSet& incoming) const {
  const std::string_view id = tables_->ids[node];
  uint64_t prefix = 0;
  for (size_t i = 0; i < sizeof(prefix); ++i) {
    prefix = prefix << 8 | (i < id.size() ? static_cast<uint8_t>(id[i]) : 0);
  }
  return {prefix, incoming.size(), node};
}

void Popularity::RaiseFloorTo(const Entry& entry) {
  floor_ = {entry.followers, std::string(tables_->ids[entry.node])};
}

void Popularity::SetBase(std::vector<Entry> sorted) {
  if (sorted.size() > kKept) {
    sorted.resize(kKept);
    RaiseFloorTo(sorted.back());
  }
  size_ = sorted.size();
  base_ = std::make_shared<const std::vector<Entry>>(std::move(sorted));
  base_version_ = version_;
  overlay_ = std::vector<Entry>();
}

}  // namespace mutuals::graph
