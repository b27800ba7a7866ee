// Pages of a node's links and of a pair's mutuals.
//
// A short list is read anew for each page. Of a long one, a window is kept, so that listing all of
// it reads it a few dozen times at most. A page from a window still has the members of the state
// that it is asked of. Only the order of mutuals may rest on degrees that are a few seconds old.
//
// Threading: any thread.
#pragma once

#include <list>
#include <memory>
#include <variant>

#include "core/rank/scratch.h"
#include "server/api/list_window.h"
#include "server/base/caller.h"
#include "server/base/mutex.h"
#include "server/engine/state.h"
#include "server/metrics/registry.h"

namespace mutuals::api {

struct LinkList {
  bool operator==(const LinkList&) const = default;

  graph::Node node;
  graph::Relation relation;
  graph::Direction direction;
};

struct MutualList {
  bool operator==(const MutualList&) const = default;

  graph::Node viewer;
  graph::Node other;
};

class PageCache {
 public:
  explicit PageCache(metrics::Registry& registry);

  // Both throw rank::Interrupted if `meter` says stop.
  Page PageOfLinks(const engine::State& state, const LinkList& list, const PageRange& range,
                   rank::Meter& meter);
  Page PageOfMutuals(const engine::State& state, const MutualList& list, const PageRange& range,
                     rank::Scratch& scratch, rank::Meter& meter);

 private:
  using List = std::variant<LinkList, MutualList>;

  using WindowPtr = std::shared_ptr<const ListWindow>;

  struct Entry {
    // Node numbers mean nothing in the graph that a replica loads next.
    std::weak_ptr<const graph::Graph> graph;
    List list;
    WindowPtr window;
    Clock::time_point expires;
  };

  // Of a window that was just built for `range`. If the list is long, it keeps the window.
  Page FirstPage(const engine::State& state, const List& list, ListWindow window,
                 const PageRange& range, const WindowPtr& replaced);
  // From a kept window, which is first updated if its list `changed` in a later version.
  std::optional<Page> PageFrom(const Entry& cached, const graph::View& view, uint64_t changed,
                               std::span<const graph::NodeSet> sets, ListWindow::EntryOf entry_of,
                               const PageRange& range, rank::Meter& meter);
  // The window of `list` that `after` falls in, unless it is newer than `state`. May be null.
  Entry Lookup(const engine::State& state, const List& list, const Cursor& after);
  // It takes the place of `replaced`, which may be null.
  void Keep(Entry entry, const WindowPtr& replaced);

  metrics::Counter& scans_;
  Mutex mutex_;
  // The most recently kept first.
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace mutuals::api
