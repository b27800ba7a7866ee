#include "server/sync/rows.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "server/base/limits.h"
#include "server/base/utf8.h"
#include "server/base/wall_clock.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;

// PostgreSQL counts microseconds from here.
constexpr graph::Time kYear2000 = std::chrono::sys_days{2000y / 1 / 1};
// The server would refuse a whole write for one time that is too far ahead of its own clock.
constexpr auto kClockMargin = 10min;

}  // namespace

bool IsUsableId(std::string_view id) {
  return !id.empty() && id.size() <= limits::kIdBytes &&
         (std::ranges::all_of(id, absl::ascii_isascii) || IsUtf8(id));
}

RowReader::RowReader(const TableConfig& config)
    : config_(config), latest_(WallClockNow() + limits::kTimeAhead - kClockMargin) {}

std::optional<reconcile::PairIds> RowReader::ToIds(std::string_view first,
                                                   std::string_view second) {
  if (!IsUsableId(first)) return std::nullopt;
  if (config_.kind == Kind::kNodes) return reconcile::PairIds(first, {});
  if (config_.kind != Kind::kGroups) {
    if (first == second) return std::nullopt;
  } else if (!second.empty()) {
    second = group_.assign(config_.prefix).append(second);
  }
  return IsUsableId(second) ? std::optional(reconcile::PairIds(first, second)) : std::nullopt;
}

std::optional<RowReader::Pair> RowReader::ReadPair(const pq::Row& row) {
  const std::optional<reconcile::PairIds> ids = ToIds(row.Bytes(0), row.Bytes(1));
  if (!ids) return std::nullopt;
  const int standing = config_.time.empty() ? 2 : 3;
  if (row.size() == standing) return Pair{*ids, ReadTime(row, 2), false, true};
  const bool users_exist = row.Boolean(standing);
  return Pair{*ids, ReadTime(row, 2), !users_exist, users_exist && row.Boolean(standing + 1)};
}

std::optional<v1::NodeState> RowReader::ReadUser(const pq::Row& row) const {
  if (!IsUsableId(row.Bytes(0))) return std::nullopt;
  v1::NodeState state;
  state.mutable_node()->assign(row.Bytes(0));
  state.set_withdrawn(!row.Boolean(1));
  state.set_suggestible(row.Boolean(2));
  state.set_usable_as_mutual(row.Boolean(3));
  if (const graph::Time active = ReadTime(row, 4); active != graph::Time()) {
    *state.mutable_last_active() = ToTimestamp(active);
  }
  for (int column = 5; const auto& [key, sql] : config_.labels) {
    const std::string_view value = row.Bytes(column++);
    if (IsUsableId(value)) (*state.mutable_labels())[key] = value;
  }
  return state;
}

graph::Time RowReader::ReadTime(const pq::Row& row, int column) const {
  if (config_.time.empty() || row.Bytes(column).empty()) return {};
  const graph::Duration since_2000(static_cast<int64_t>(row.Integer(column)));
  if (since_2000 <= graph::Time() - kYear2000 || since_2000 > latest_ - kYear2000) return {};
  return std::chrono::floor<std::chrono::seconds>(kYear2000 + since_2000);
}

reconcile::NodeScope ScopeOf(const TableConfig& nodes) {
  reconcile::NodeScope scope = {.existence = true,
                                .withdrawn = !nodes.where.empty(),
                                .suggestible = !nodes.suggestible.empty(),
                                .usable_as_mutual = !nodes.usable_as_mutual.empty()};
  for (const auto& [key, sql] : nodes.labels) scope.label_keys.insert(key);
  return scope;
}

void MergeUsers(const v1::NodeState& later, v1::NodeState& earlier) {
  earlier.set_withdrawn(earlier.withdrawn() || later.withdrawn());
  earlier.set_suggestible(earlier.suggestible() && later.suggestible());
  earlier.set_usable_as_mutual(earlier.usable_as_mutual() && later.usable_as_mutual());
  if (later.last_active().seconds() > earlier.last_active().seconds()) {
    *earlier.mutable_last_active() = later.last_active();
  }
  for (auto& [key, value] : *earlier.mutable_labels()) {
    if (!later.labels().contains(key) || later.labels().at(key) != value) value.clear();
  }
}

}  // namespace mutuals::sync
