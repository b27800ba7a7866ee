#include "server/cli/evaluate_file.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "server/base/input_file.h"
#include "server/edgelist/time_column.h"

namespace mutuals::cli {
namespace {

constexpr double kUndated = std::numeric_limits<double>::quiet_NaN();

struct Row {
  evaluate::Edge edge;
  double time;
};

// Numbers ids in the order in which they first appear.
class Numbering {
 public:
  explicit Numbering(std::vector<std::string>& ids) : ids_(ids) {}

  graph::Node operator()(std::string_view id) {
    const auto [entry, is_new] =
        numbers_.try_emplace(absl::string_view(id.data(), id.size()), numbers_.size());
    if (is_new) ids_.emplace_back(id);
    return entry->second;
  }

 private:
  std::vector<std::string>& ids_;
  absl::flat_hash_map<std::string, graph::Node> numbers_;
};

absl::Status ReadFile(const std::string& path, const edgelist::ReadOptions& options,
                      edgelist::PairSink sink) {
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  return Annotate(
      InputFile::NameOf(path),
      file.ok() ? edgelist::ReadPairs(file->stream(), options, sink).status() : file.status());
}

// Only the whole column can tell whether its numbers are Unix times, among which 0 means undated.
void ConvertToSeconds(std::vector<Row>& rows) {
  const bool are_unix_times = std::ranges::all_of(rows, [](const Row& row) {
    return std::isnan(row.time) || row.time == 0 || edgelist::AsUnixSeconds(row.time);
  });
  if (are_unix_times) {
    for (Row& row : rows) row.time = edgelist::AsUnixSeconds(row.time).value_or(kUndated);
    return;
  }
  std::vector<double> sorted;
  for (const Row& row : rows) {
    if (!std::isnan(row.time)) sorted.push_back(row.time);
  }
  std::ranges::sort(sorted);
  for (Row& row : rows) {
    if (std::isnan(row.time)) continue;
    row.time =
        static_cast<double>(1 + (std::ranges::lower_bound(sorted, row.time) - sorted.begin()));
  }
}

void AddEdges(std::vector<Row> rows, evaluate::EdgeList& list) {
  const bool has_times =
      std::ranges::any_of(rows, [](const Row& row) { return !std::isnan(row.time); });
  std::ranges::sort(rows, {}, &Row::edge);
  for (const auto& [edge, time] : rows) {
    if (list.edges.empty() || list.edges.back() != edge) {
      list.edges.push_back(edge);
      if (has_times) list.times.push_back(time);
    } else if (has_times) {
      list.times.back() = std::fmin(list.times.back(), time);  // Prefers a number to NaN.
    }
  }
}

absl::Status AddMemberships(const std::string& path, Numbering& node, evaluate::EdgeList& list) {
  Numbering group(list.group_ids);
  std::vector<evaluate::Edge>& memberships = list.memberships;
  RETURN_IF_ERROR(
      ReadFile(path, {.relation = graph::Relation::kMembership}, [&](const edgelist::Pair& pair) {
        memberships.push_back({node(pair.source), group(pair.target)});
        return absl::OkStatus();
      }));
  std::ranges::sort(memberships);
  memberships.erase(std::unique(memberships.begin(), memberships.end()), memberships.end());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<evaluate::EdgeList> ReadEdgeList(const std::string& path,
                                                const std::optional<std::string>& groups_path,
                                                edgelist::ReadOptions options) {
  evaluate::EdgeList list = {options.directed ? graph::Kind::kFollows : graph::Kind::kFriends};
  Numbering node(list.ids);
  std::vector<Row> rows;
  options.any_number_is_time = true;
  RETURN_IF_ERROR(ReadFile(path, options, [&](const edgelist::Pair& pair) {
    rows.push_back(
        {list.Normalized({node(pair.source), node(pair.target)}), pair.time.value_or(kUndated)});
    return absl::OkStatus();
  }));
  if (!options.time_column.empty()) ConvertToSeconds(rows);
  AddEdges(std::move(rows), list);
  if (groups_path) RETURN_IF_ERROR(AddMemberships(*groups_path, node, list));
  list.visibility.resize(list.ids.size());
  return list;
}

}  // namespace mutuals::cli
