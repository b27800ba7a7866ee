// The vocabulary of the graph.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mutuals::graph {

// A node's dense internal number. It means something only within one View, and no answer may
// depend on it.
using Node = uint32_t;

inline constexpr Node kMaxNodes = Node{1} << 30;

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

enum class Kind : uint8_t { kFriends, kFollows };

// The ways in which a node can name another, or a group. A group is numbered as a node is, but its
// id is apart from theirs, and all that it can be is the target of memberships.
enum class Relation : uint8_t { kEdge, kBlock, kDismissal, kPending, kSnooze, kMembership };
inline constexpr Relation kRelations[] = {Relation::kEdge,      Relation::kBlock,
                                          Relation::kDismissal, Relation::kPending,
                                          Relation::kSnooze,    Relation::kMembership};

enum class Direction : uint8_t { kOutgoing, kIncoming };

// Whether a link is its own reverse, as a friendship is.
inline bool IsSymmetric(Kind kind, Relation relation) {
  return kind == Kind::kFriends && relation == Relation::kEdge;
}

struct Visibility {
  bool suggestible = true;
  bool usable_as_mutual = true;
  // While this is set, the other two have the effect of being false.
  bool withdrawn = false;

  bool operator==(const Visibility&) const = default;
};

struct Label {
  std::string_view key;
  // Empty stands for none.
  std::string_view value;
};

// The rules that no query can waive.
struct Policy {
  // Label keys whose values a viewer and a candidate must both have, and share.
  std::vector<std::string> must_match;
  // For how long removing an edge snoozes the pair.
  Duration removal_cooldown{};

  bool operator==(const Policy&) const = default;
};

// Settles every tie between two nodes: more followers, then smaller id. Ids are slow to reach, so
// `has_smaller_id` is asked only when it must be.
template <typename Entry, typename HasSmallerId>
bool WinsTie(const Entry& a, const Entry& b, HasSmallerId&& has_smaller_id) {
  return a.followers != b.followers ? a.followers > b.followers : has_smaller_id();
}

// One step of a write. Ids are not empty, and `source` differs from `target` unless that is a
// group.
struct Change {
  enum class Action : uint8_t {
    kLink,
    kUnlink,
    // Unlinks an edge, and starts no cooldown.
    kRetractEdge,
    kSetVisibility,
    kDeleteNode,
    kSetLabels,
    kTouch,
    kDeleteGroup
  };

  bool names_pair() const {
    return action == Action::kLink || action == Action::kUnlink || action == Action::kRetractEdge;
  }

  Action action = Action::kLink;
  // The node or the group, for the actions that take only one.
  std::string_view source;
  std::string_view target;
  Relation relation = Relation::kEdge;
  // For kSetVisibility. A setting that is left out keeps its value.
  std::optional<bool> suggestible;
  std::optional<bool> usable_as_mutual;
  std::optional<bool> withdrawn;
  // For linking by Relation::kSnooze.
  Time until;
  // For linking by Relation::kEdge, and for kTouch. The default, or anything earlier, is no time.
  Time time;
  // For kSetLabels. Keys are distinct, and not empty.
  std::span<const Label> labels;
};

}  // namespace mutuals::graph
