// The most followed nodes of one version, in order: more followers, then smaller id. Those that are
// suggested to nobody are left out, to save room; rank::Eligibility still decides on the rest.
//
// Keeping every node in order would cost more than the edges do, so only the top is kept: all the
// nodes that rank at or above a floor. They lie in a large base, which many versions share, and a
// small overlay of the nodes that have changed since. A base entry counts only if its node's row
// is no newer than the base.
//
// Immutable, so any thread may read one.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/graph/tables.h"

namespace mutuals::graph {

class Popularity {
 public:
  // At least this many are kept, if there are so many: more than a request can exclude and ask for.
  static constexpr size_t kMinKept = 12'000;

  // Scans every node below `node_limit`.
  static Popularity Scan(const Tables& tables, uint64_t version, Node node_limit);

  // The next version's ranking, given the nodes whose incoming row it `changed`.
  Popularity Next(std::span<const Node> changed, Node node_limit, PendingVersion& pending) const;

  // Whether no node is left out.
  bool complete() const { return floor_.followers == 0; }

  // Calls `visit(node, its incoming edges)` in order until that returns false.
  template <typename Visit>
  void Walk(Visit&& visit) const {
    Merge([&](const Entry& entry, const NodeSet& incoming) { return visit(entry.node, incoming); });
  }

 private:
  // The margin over kMinKept makes a new scan rare.
  static constexpr size_t kKept = 16'000;

  struct Entry {
    // The id's first bytes as a big-endian number, which settles most ties without a cache miss.
    uint64_t prefix;
    uint32_t followers;
    Node node;
  };

  // It holds its own id, because its node may be deleted.
  struct Floor {
    uint32_t followers = 0;
    std::string id;
  };

  Popularity(const Tables& tables, uint64_t version)
      : tables_(&tables),
        incoming_(&tables.of(Relation::kEdge, Direction::kIncoming)),
        version_(version) {}

  template <typename Visit>
  void Merge(Visit&& visit) const {
    auto newer = overlay_.begin();
    for (const Entry& entry : *base_) {
      const SetTable::Stamped row = incoming_->ReadStamped(entry.node, version_);
      if (row.version > base_version_) continue;
      for (; newer != overlay_.end() && Before(*newer, entry); ++newer) {
        if (!visit(*newer, incoming_->Read(newer->node, version_))) return;
      }
      if (!visit(entry, row.set)) return;
    }
    for (; newer != overlay_.end(); ++newer) {
      if (!visit(*newer, incoming_->Read(newer->node, version_))) return;
    }
  }

  bool Before(const Entry& a, const Entry& b) const {
    return WinsTie(a, b, [&] {
      return a.prefix != b.prefix ? a.prefix < b.prefix
                                  : tables_->ids[a.node] < tables_->ids[b.node];
    });
  }
  auto Order() const {
    return [this](const Entry& a, const Entry& b) { return Before(a, b); };
  }

  bool Qualifies(Node node, const NodeSet& incoming) const;
  Entry EntryFor(Node node, const NodeSet& incoming) const;
  void RaiseFloorTo(const Entry& entry);
  void SetBase(std::vector<Entry> sorted);

  const Tables* tables_;
  const SetTable* incoming_;
  uint64_t version_;
  Floor floor_;
  std::shared_ptr<const std::vector<Entry>> base_;
  uint64_t base_version_ = 0;
  std::vector<Entry> overlay_;
  // How many entries count, in the base and the overlay together.
  size_t size_ = 0;
};

}  // namespace mutuals::graph
