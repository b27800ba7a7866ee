#include "server/cli/evaluate_file.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "server/base/input_file.h"

namespace mutuals::cli {

absl::StatusOr<evaluate::EdgeList> ReadEdgeList(const std::string& path,
                                                const edgelist::ReadOptions& options) {
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) return Annotate(InputFile::NameOf(path), file.status());

  evaluate::EdgeList list = {options.directed ? graph::Kind::kFollows : graph::Kind::kFriends};
  absl::flat_hash_map<std::string, graph::Node> numbers;
  const auto number_of = [&](std::string_view id) {
    const auto [entry, is_new] =
        numbers.try_emplace(absl::string_view(id.data(), id.size()), numbers.size());
    if (is_new) list.ids.emplace_back(id);
    return entry->second;
  };
  std::vector<std::pair<evaluate::Edge, double>> rows;
  const auto read = edgelist::ReadPairs(file->stream(), options, [&](const edgelist::Pair& pair) {
    rows.emplace_back(list.Normalized({number_of(pair.source), number_of(pair.target)}), pair.time);
    return absl::OkStatus();
  });
  RETURN_IF_ERROR(Annotate(InputFile::NameOf(path), read.status()));

  list.visibility.resize(list.ids.size());
  std::ranges::sort(rows);
  for (const auto& [edge, time] : rows) {
    if (!list.edges.empty() && list.edges.back() == edge) continue;
    list.edges.push_back(edge);
    if (!options.time_column.empty()) list.times.push_back(time);
  }
  return list;
}

}  // namespace mutuals::cli
