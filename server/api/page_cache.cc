#include "server/api/page_cache.h"

#include <algorithm>

#include "core/rank/eligibility.h"
#include "core/rank/pair.h"

namespace mutuals::api {
namespace {

using graph::Direction;
using graph::Relation;

constexpr size_t kWindowsKept = 16;
constexpr std::chrono::seconds kWindowLifetime{10};

// The latest version that changed who may be a mutual of the viewer.
uint64_t RuleVersion(graph::Node viewer, const graph::View& view) {
  return std::max({view.LinksVersion(viewer, Relation::kBlock, Direction::kOutgoing),
                   view.LinksVersion(viewer, Relation::kBlock, Direction::kIncoming),
                   view.usability_version()});
}

}  // namespace

PageCache::PageCache(metrics::Registry& registry)
    : scans_(registry.AddCounter("mutuals_list_scans_total",
                                 "Times that a long list was read whole to find a page of it.")) {}

Page PageCache::PageOfLinks(const engine::State& state, const LinkList& list,
                            const PageRange& range, rank::Meter& meter) {
  const graph::View& view = *state.view;
  const graph::NodeSet links = view.Links(list.node, list.relation, list.direction);
  const Entry cached = links.size() < kLongList ? Entry() : Lookup(state, list, range.after);
  if (cached.window) {
    const auto entry_of = [](graph::Node node) { return std::optional<ListEntry>({node, 0}); };
    const uint64_t changed = view.LinksVersion(list.node, list.relation, list.direction);
    if (auto page = PageFrom(cached, view, changed, {&links, 1}, entry_of, range, meter)) {
      return *std::move(page);
    }
  }

  meter.Expect(links.size() * rank::kLookupWork);
  ListWindow::Builder builder(view, links.size(), range, meter);
  links.ForEach([&](graph::Node node) { builder.Add({node, 0}); });
  return FirstPage(state, list, std::move(builder).Finish(), range, cached.window);
}

Page PageCache::PageOfMutuals(const engine::State& state, const MutualList& list,
                              const PageRange& range, rank::Scratch& scratch, rank::Meter& meter) {
  const graph::View& view = *state.view;
  const Entry cached = Lookup(state, list, range.after);
  const graph::NodeSet sets[] = {view.Out(list.viewer), view.In(list.other)};
  // A first page has no earlier order to go on with, so its degrees must be current too.
  const uint64_t needed = range.after == Cursor() ? view.version() : RuleVersion(list.viewer, view);
  if (cached.window && needed <= cached.window->version() &&
      std::min(sets[0].size(), sets[1].size()) >= kLongList) {
    const rank::MutualRule rule(view, list.viewer);
    const auto entry_of = [&](graph::Node node) -> std::optional<ListEntry> {
      if (!sets[0].Contains(node) || !sets[1].Contains(node)) return std::nullopt;
      if (!rule.Allows(node, view.In(node))) return std::nullopt;
      return ListEntry{node, view.Degree(node)};
    };
    const uint64_t changed =
        std::max(view.LinksVersion(list.viewer, Relation::kEdge, Direction::kOutgoing),
                 view.LinksVersion(list.other, Relation::kEdge, Direction::kIncoming));
    if (auto page = PageFrom(cached, view, changed, sets, entry_of, range, meter)) {
      return *std::move(page);
    }
  }

  const std::vector<rank::Mutual> mutuals =
      rank::FindMutuals(view, list.viewer, list.other, scratch, meter);
  ListWindow::Builder builder(view, mutuals.size(), range, meter);
  for (const rank::Mutual mutual : mutuals) builder.Add({mutual.node, mutual.degree});
  return FirstPage(state, list, std::move(builder).Finish(), range, cached.window);
}

std::optional<Page> PageCache::PageFrom(const Entry& cached, const graph::View& view,
                                        uint64_t changed, std::span<const graph::NodeSet> sets,
                                        ListWindow::EntryOf entry_of, const PageRange& range,
                                        rank::Meter& meter) {
  if (changed <= cached.window->version()) return cached.window->Find(view, range);
  Entry updated = cached;
  updated.window =
      std::make_shared<const ListWindow>(cached.window->UpdatedTo(view, sets, entry_of, meter));
  std::optional<Page> page = updated.window->Find(view, range);
  if (page) Keep(std::move(updated), cached.window);
  return page;
}

Page PageCache::FirstPage(const engine::State& state, const List& list, ListWindow window,
                          const PageRange& range, const WindowPtr& replaced) {
  Page page = window.Find(*state.view, range).value();
  if (page.total >= kLongList) {
    scans_.Add();
    Keep({state.owner, list, std::make_shared<const ListWindow>(std::move(window)),
          Clock::now() + kWindowLifetime},
         replaced);
  }
  return page;
}

PageCache::Entry PageCache::Lookup(const engine::State& state, const List& list,
                                   const Cursor& after) {
  const Clock::time_point now = Clock::now();
  const MutexLock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.expires < now; });
  for (const Entry& entry : entries_) {
    const bool same_graph =
        !entry.graph.owner_before(state.owner) && !state.owner.owner_before(entry.graph);
    if (same_graph && entry.list == list && entry.window->version() <= state.view->version() &&
        entry.window->Spans(after)) {
      return entry;
    }
  }
  return {};
}

void PageCache::Keep(Entry entry, const WindowPtr& replaced) {
  const MutexLock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& each) { return each.window == replaced; });
  entries_.push_front(std::move(entry));
  if (entries_.size() > kWindowsKept) entries_.pop_back();
}

}  // namespace mutuals::api
