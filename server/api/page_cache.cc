#include "server/api/page_cache.h"

#include <algorithm>

#include "core/rank/pair.h"

namespace mutuals::api {
namespace {

using graph::Direction;
using graph::Relation;

// A shorter list is read in about the time that a call takes anyway.
constexpr size_t kLongList = 8192;
// A window holds this share of its list, and at least this many pages.
constexpr size_t kWindowsPerList = 32;
constexpr size_t kPagesPerWindow = 16;
constexpr size_t kWindowsKept = 16;
constexpr std::chrono::seconds kWindowLifetime{10};

// One more than whole pages, which tells whether another follows.
size_t CapacityFor(size_t list_size, const PageRange& range) {
  if (list_size < kLongList) return range.size + 1;
  return std::max(list_size / kWindowsPerList, range.size * kPagesPerWindow) + 1;
}

// The latest version that can have changed who the mutuals are.
uint64_t VersionOf(const MutualList& list, const graph::View& view) {
  return std::max({view.LinksVersion(list.viewer, Relation::kEdge, Direction::kOutgoing),
                   view.LinksVersion(list.other, Relation::kEdge, Direction::kIncoming),
                   view.LinksVersion(list.viewer, Relation::kBlock, Direction::kOutgoing),
                   view.LinksVersion(list.viewer, Relation::kBlock, Direction::kIncoming),
                   view.visibility_version()});
}

}  // namespace

PageCache::PageCache(metrics::Registry& registry)
    : scans_(registry.AddCounter("mutuals_list_scans_total",
                                 "Times that a long list was read whole to find a page of it.")) {}

Page PageCache::PageOfLinks(const engine::State& state, const LinkList& list,
                            const PageRange& range, rank::Meter& meter) {
  const graph::View& view = *state.view;
  const graph::NodeSet links = view.Links(list.node, list.relation, list.direction);
  const auto cached = links.size() < kLongList ? nullptr : Lookup(state, list, range.after);
  if (cached && view.LinksVersion(list.node, list.relation, list.direction) <= cached->version()) {
    if (std::optional<Page> page = cached->Find(view, range)) return *std::move(page);
  } else if (cached) {
    ListWindow updated = cached->UpdatedTo(view, links, meter);
    if (std::optional<Page> page = updated.Find(view, range)) {
      Keep(state, list, std::move(updated), cached);
      return *std::move(page);
    }
  }

  meter.Expect(links.size() * rank::kLookupWork);
  ListWindow::Builder builder(view, range.after, CapacityFor(links.size(), range), meter);
  links.ForEach([&](graph::Node node) { builder.Add({node, 0}); });
  return FirstPage(state, list, std::move(builder).Finish(), range, cached);
}

Page PageCache::PageOfMutuals(const engine::State& state, const MutualList& list,
                              const PageRange& range, rank::Scratch& scratch, rank::Meter& meter) {
  const graph::View& view = *state.view;
  const auto cached = Lookup(state, list, range.after);
  // A first page has no earlier order to go on with, so its degrees must be current too.
  const uint64_t needed = range.after == Cursor() ? view.version() : VersionOf(list, view);
  if (cached && needed <= cached->version()) {
    if (std::optional<Page> page = cached->Find(view, range)) return *std::move(page);
  }

  const std::vector<rank::Mutual> mutuals =
      rank::FindMutuals(view, list.viewer, list.other, scratch, meter);
  ListWindow::Builder builder(view, range.after, CapacityFor(mutuals.size(), range), meter);
  for (const rank::Mutual mutual : mutuals) builder.Add({mutual.node, mutual.degree});
  return FirstPage(state, list, std::move(builder).Finish(), range, cached);
}

Page PageCache::FirstPage(const engine::State& state, const List& list, ListWindow window,
                          const PageRange& range, const WindowPtr& replaced) {
  Page page = window.Find(*state.view, range).value();
  if (page.total >= kLongList) {
    scans_.Add();
    Keep(state, list, std::move(window), replaced);
  }
  return page;
}

PageCache::WindowPtr PageCache::Lookup(const engine::State& state, const List& list,
                                       const Cursor& after) {
  const Clock::time_point now = Clock::now();
  const MutexLock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.expires < now; });
  for (const Entry& entry : entries_) {
    const bool same_graph =
        !entry.graph.owner_before(state.owner) && !state.owner.owner_before(entry.graph);
    if (same_graph && entry.list == list && entry.window->version() <= state.view->version() &&
        entry.window->Spans(after)) {
      return entry.window;
    }
  }
  return nullptr;
}

void PageCache::Keep(const engine::State& state, const List& list, ListWindow window,
                     const WindowPtr& replaced) {
  Entry entry = {state.owner, list, std::make_shared<const ListWindow>(std::move(window)),
                 Clock::now() + kWindowLifetime};
  const MutexLock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& each) { return each.window == replaced; });
  entries_.push_front(std::move(entry));
  if (entries_.size() > kWindowsKept) entries_.pop_back();
}

}  // namespace mutuals::api
