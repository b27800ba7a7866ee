#include "server/api/list_window.h"

#include <algorithm>
#include <utility>

namespace mutuals::api {
namespace {

using graph::Node;
using Key = std::pair<uint32_t, std::string_view>;

// What it costs to put one entry in order.
constexpr uint64_t kSortWork = 16 * rank::kLookupWork;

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

ListWindow ListWindow::UpdatedTo(const graph::View& view, const graph::NodeSet& links,
                                 rank::Meter& meter) const {
  const auto key_of = KeysIn(view);
  // The starts and the ends of the ranges of nodes that changed, in turn.
  std::vector<Node> bounds;
  std::vector<ListEntry> fresh;
  links.ForEachChangedRange(version_, view.version(),
                            [&](Node lowest, Node end, std::span<const Node> members) {
                              meter.Spend(members.size() * rank::kLookupWork);
                              bounds.insert(bounds.end(), {lowest, end});
                              for (const Node node : members) {
                                if (IsBetween(after_, key_of({node, 0}), last_))
                                  fresh.push_back({node, 0});
                              }
                            });
  meter.Spend(fresh.size() * kSortWork + entries_.size());
  std::ranges::sort(fresh, {}, key_of);

  // Those in a changed range may be gone, and their numbers reused, so their ids are not read.
  std::vector<ListEntry> kept = entries_;
  std::erase_if(kept, [&](ListEntry entry) {
    return (std::ranges::upper_bound(bounds, entry.node) - bounds.begin()) % 2 != 0;
  });

  ListWindow updated;
  updated.version_ = view.version();
  updated.total_ = links.size();
  updated.after_ = after_;
  updated.last_ = last_;
  updated.entries_.reserve(kept.size() + fresh.size());
  // Few are fresh, so searching for each reads far fewer ids than a plain merge would.
  auto next = kept.begin();
  for (const ListEntry entry : fresh) {
    const auto place = std::ranges::lower_bound(next, kept.end(), key_of(entry), {}, key_of);
    updated.entries_.insert(updated.entries_.end(), std::exchange(next, place), place);
    updated.entries_.push_back(entry);
  }
  updated.entries_.insert(updated.entries_.end(), next, kept.end());
  return updated;
}

ListWindow::Builder::Builder(const graph::View& view, Cursor after, size_t capacity,
                             rank::Meter& meter)
    : view_(view), capacity_(capacity), meter_(meter) {
  window_.version_ = view.version();
  window_.after_ = std::move(after);
}

void ListWindow::Builder::Add(ListEntry entry) {
  meter_.Spend(rank::kLookupWork);
  ++window_.total_;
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
