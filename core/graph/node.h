// The vocabulary of the graph.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace mutuals::graph {

// A node's dense internal number. It means something only within one View, and no answer may
// depend on it.
using Node = uint32_t;

inline constexpr Node kMaxNodes = Node{1} << 30;

enum class Kind : uint8_t { kFriends, kFollows };

// The ways in which one node can name another.
enum class Relation : uint8_t { kEdge, kBlock, kDismissal };
inline constexpr Relation kRelations[] = {Relation::kEdge, Relation::kBlock, Relation::kDismissal};

enum class Direction : uint8_t { kOutgoing, kIncoming };

// Whether a link is its own reverse, as a friendship is.
inline bool IsSymmetric(Kind kind, Relation relation) {
  return kind == Kind::kFriends && relation == Relation::kEdge;
}

struct Visibility {
  bool suggestible = true;
  bool usable_as_mutual = true;

  bool operator==(const Visibility&) const = default;
};

// Settles every tie between two nodes: more followers, then smaller id. Ids are slow to reach, so
// `has_smaller_id` is asked only when it must be.
template <typename Entry, typename HasSmallerId>
bool WinsTie(const Entry& a, const Entry& b, HasSmallerId&& has_smaller_id) {
  return a.followers != b.followers ? a.followers > b.followers : has_smaller_id();
}

// One step of a write. Ids are not empty, and `source` differs from `target`.
struct Change {
  enum class Action : uint8_t { kLink, kUnlink, kSetVisibility, kDeleteNode };

  bool names_pair() const { return action == Action::kLink || action == Action::kUnlink; }

  Action action = Action::kLink;
  // The node, for the actions that take only one.
  std::string_view source;
  std::string_view target;
  Relation relation = Relation::kEdge;
  // For kSetVisibility. A setting that is left out keeps its value.
  std::optional<bool> suggestible;
  std::optional<bool> usable_as_mutual;
};

}  // namespace mutuals::graph
