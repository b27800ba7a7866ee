#include "server/api/list_window.h"

#include <algorithm>
#include <utility>

namespace mutuals::api {
namespace {

using graph::Node;
using Key = std::pair<uint32_t, std::string_view>;

// What it costs to put one entry in order.
constexpr uint64_t kSortWork = 16 * rank::kLookupWork;

// A window holds this share of a long list, and at least this many pages.
constexpr size_t kWindowsPerList = 32;
constexpr size_t kPagesPerWindow = 16;

// One more than whole pages, which tells whether another follows.
size_t CapacityFor(size_t list_size, const PageRange& range) {
  if (list_size < kLongList) return range.size + 1;
  return std::max(list_size / kWindowsPerList, range.size * kPagesPerWindow) + 1;
}

Key KeyOf(const Cursor& cursor) { return {cursor.degree, cursor.id}; }

auto KeysIn(const graph::View& view) {
  return [&view](ListEntry entry) { return Key(entry.degree, view.Id(entry.node)); };
}

bool IsBetween(const Cursor& after, const Key& key, const std::optional<Cursor>& last) {
  return (!last || key <= KeyOf(*last)) && KeyOf(after) < key;
}

}  // namespace

std::optional<Page> ListWindow::Find(const graph::View& view, const PageRange& range) const {
  if (range.after < after_) return std::nullopt;
  const auto first = std::ranges::upper_bound(entries_, KeyOf(range.after), {}, KeysIn(view));
  const bool more = std::cmp_greater(entries_.end() - first, range.size);
  if (!more && last_) return std::nullopt;
  return Page{{first, more ? first + range.size : entries_.end()}, total_, more};
}

ListWindow ListWindow::UpdatedTo(const graph::View& view, std::span<const graph::NodeSet> sets,
                                 EntryOf entry_of, rank::Meter& meter) const {
  ListWindow updated = *this;
  updated.members_.resize(view.node_limit());
  for (const graph::NodeSet& set : sets) updated.Update(view, set, entry_of, meter);
  updated.version_ = view.version();
  return updated;
}

void ListWindow::Update(const graph::View& view, const graph::NodeSet& set, EntryOf entry_of,
                        rank::Meter& meter) {
  const auto key_of = KeysIn(view);
  // The starts and the ends of the ranges of nodes that changed, in turn.
  std::vector<Node> bounds;
  std::vector<ListEntry> fresh;
  const auto read_anew = [&](Node lowest, Node end, std::span<const Node> nodes) {
    end = std::min(end, view.node_limit());
    meter.Spend(nodes.size() * 4 * rank::kLookupWork + (end - lowest));
    bounds.insert(bounds.end(), {lowest, end});
    total_ -= std::count(members_.begin() + lowest, members_.begin() + end, true);
    std::fill(members_.begin() + lowest, members_.begin() + end, false);
    for (const Node node : nodes) {
      const std::optional<ListEntry> entry = entry_of(node);
      if (!entry) continue;
      members_[node] = true;
      ++total_;
      if (IsBetween(after_, key_of(*entry), last_)) fresh.push_back(*entry);
    }
  };
  set.ForEachChangedRange(version_, view.version(), read_anew);
  if (bounds.empty()) return;
  meter.Spend(fresh.size() * kSortWork + entries_.size());
  std::ranges::sort(fresh, {}, key_of);

  // Those in a changed range may be gone, and their numbers reused, so their ids are not read.
  std::vector<ListEntry> kept = std::exchange(entries_, {});
  std::erase_if(kept, [&](ListEntry entry) {
    return (std::ranges::upper_bound(bounds, entry.node) - bounds.begin()) % 2 != 0;
  });
  entries_.reserve(kept.size() + fresh.size());
  // Few are fresh, so searching for each reads far fewer ids than a plain merge would.
  auto next = kept.begin();
  for (const ListEntry entry : fresh) {
    const auto place = std::ranges::lower_bound(next, kept.end(), key_of(entry), {}, key_of);
    entries_.insert(entries_.end(), std::exchange(next, place), place);
    entries_.push_back(entry);
  }
  entries_.insert(entries_.end(), next, kept.end());
}

ListWindow::Builder::Builder(const graph::View& view, size_t list_size, const PageRange& range,
                             rank::Meter& meter)
    : view_(view), capacity_(CapacityFor(list_size, range)), meter_(meter) {
  window_.version_ = view.version();
  window_.after_ = range.after;
  if (list_size >= kLongList) window_.members_.resize(view.node_limit());
}

void ListWindow::Builder::Add(ListEntry entry) {
  meter_.Spend(rank::kLookupWork);
  ++window_.total_;
  if (!window_.members_.empty()) window_.members_[entry.node] = true;
  if (!IsBetween(window_.after_, KeysIn(view_)(entry), window_.last_)) return;
  window_.entries_.push_back(entry);
  if (window_.entries_.size() == 2 * capacity_) DropAllButFirst();
}

ListWindow ListWindow::Builder::Finish() && {
  if (window_.entries_.size() > capacity_) DropAllButFirst();
  meter_.Spend(window_.entries_.size() * kSortWork);
  std::ranges::sort(window_.entries_, {}, KeysIn(view_));
  return std::move(window_);
}

void ListWindow::Builder::DropAllButFirst() {
  std::vector<ListEntry>& entries = window_.entries_;
  std::ranges::nth_element(entries, entries.begin() + (capacity_ - 1), {}, KeysIn(view_));
  entries.resize(capacity_);
  window_.last_ = {entries.back().degree, std::string(view_.Id(entries.back().node))};
}

}  // namespace mutuals::api
