// Decides which rows count. A table of friendships often holds requests, blocks and ended
// friendships too, so a status column that varies is an error until the user chooses the rows.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/edgelist/cells.h"
#include "server/edgelist/column_names.h"

namespace mutuals::edgelist {

// Whether the name is one for a status or for the time of a change in it: state, is_active,
// deleted_at.
bool IsStatusName(std::string_view name);

class RowFilter {
 public:
  // The values that are wanted, by column.
  using Conditions = std::map<size_t, std::vector<std::string>>;

  // `names` must outlive the filter, and may grow meanwhile, as the keys of JSON Lines do.
  RowFilter(const Names& names, const IdColumns& ids, Conditions wanted, bool all_rows)
      : names_(names), ids_(ids), wanted_(std::move(wanted)), all_rows_(all_rows) {}

  // Whether the row meets the user's conditions.
  bool Accept(Cells cells);
  // Fails if a status varied among the accepted rows.
  absl::Status Finish() const;

 private:
  struct Column {
    size_t index;
    bool is_status;
    bool has_time = false;
    std::vector<std::string> values;  // The first few, with one time standing for all.

    void Observe(std::string_view cell);
  };

  void WatchNextColumn();

  const Names& names_;
  IdColumns ids_;
  Conditions wanted_;
  bool all_rows_;
  std::vector<Column> watched_;  // Those with no ids and no condition.
  size_t width_ = 0;
  bool has_accepted_ = false;
};

}  // namespace mutuals::edgelist
