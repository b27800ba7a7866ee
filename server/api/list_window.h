// A stretch of a list of nodes, in the order of pages: by a degree, then by id.
//
// The graph keeps its lists unsorted, so finding any page means reading the whole list. A window
// keeps many pages from one such reading.
#pragma once

#include <absl/functional/function_ref.h>

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"

namespace mutuals::api {

// A shorter list is read in about the time that a call takes anyway.
inline constexpr size_t kLongList = 8192;

struct ListEntry {
  graph::Node node;
  // Zero in a list that goes by id alone.
  uint32_t degree;
};

// A place in that order. The default comes before every node, because no id is empty.
struct Cursor {
  auto operator<=>(const Cursor&) const = default;  // NOLINT(modernize-use-nullptr)

  uint32_t degree = 0;
  std::string id;
};

struct PageRange {
  Cursor after;
  size_t size;
};

struct Page {
  std::vector<ListEntry> entries;
  // Of the whole list.
  size_t total = 0;
  bool more = false;
};

// Every member of its list from one cursor to another, as of one version. Each function takes a
// view in which the list is the same, and throws rank::Interrupted if its meter says stop.
class ListWindow {
 public:
  class Builder;

  uint64_t version() const { return version_; }
  bool Spans(const Cursor& cursor) const {
    return after_ <= cursor && (!last_ || cursor <= *last_);
  }

  // Nothing unless the window holds the whole page, and can tell whether another follows.
  std::optional<Page> Find(const graph::View& view, const PageRange& range) const;

  // The same stretch of a long list in a later `view`. Since this version, the list has changed
  // only where `sets` have, and it holds those nodes of theirs that `entry_of` gives an entry for.
  using EntryOf = absl::FunctionRef<std::optional<ListEntry>(graph::Node)>;
  ListWindow UpdatedTo(const graph::View& view, std::span<const graph::NodeSet> sets,
                       EntryOf entry_of, rank::Meter& meter) const;

 private:
  void Update(const graph::View& view, const graph::NodeSet& set, EntryOf entry_of,
              rank::Meter& meter);

  uint64_t version_ = 0;
  size_t total_ = 0;
  Cursor after_;
  // Nothing if the window reaches the end of the list.
  std::optional<Cursor> last_;
  std::vector<ListEntry> entries_;
  // By node, for the whole of a long list. It keeps `total_` exact through updates.
  std::vector<bool> members_;
};

// Takes each member of a list once, in any order, and keeps some pages from `range` on.
class ListWindow::Builder {
 public:
  Builder(const graph::View& view, size_t list_size, const PageRange& range, rank::Meter& meter);

  void Add(ListEntry entry);
  ListWindow Finish() &&;

 private:
  void DropAllButFirst();

  const graph::View& view_;
  const size_t capacity_;
  rank::Meter& meter_;
  ListWindow window_;
};

}  // namespace mutuals::api
