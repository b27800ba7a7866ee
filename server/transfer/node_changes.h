// Turns the rows of a file of labels or visibility into changes that the server will accept, so
// that a bad file is refused before any of it is sent. Not thread-safe.
#pragma once

#include <set>
#include <string>

#include "mutuals/v1/mutuals.pb.h"
#include "server/edgelist/node_reader.h"

namespace mutuals::transfer {

class NodeChanges {
 public:
  // `stats` says which label keys the graph has already.
  NodeChanges(edgelist::NodeTable table, const edgelist::ReadOptions& options,
              const v1::GetStatsResponse& stats);

  absl::Status Fill(const edgelist::NodeRow& row, v1::Change& change);

 private:
  absl::Status FillLabels(const edgelist::NodeRow& row, v1::Labels& labels);

  edgelist::NodeTable table_;
  bool has_chosen_columns_;
  std::set<std::string, std::less<>> keys_;  // The graph's, and those that the rows so far set.
};

}  // namespace mutuals::transfer
