// Decides which rows count. A table of friendships often holds requests, blocks and ended
// friendships too, so a status column that varies is an error until the user chooses the rows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/edgelist/cells.h"
#include "server/edgelist/column_names.h"

namespace mutuals::edgelist {

inline constexpr LazyRE2 kFlag = {"(?i)t|f|true|false|y|n|yes|no"};

// Whether a word of the name marks a status or the time of a change in it: is_active, deleted_at.
bool IsStatusName(std::string_view name);

class RowFilter {
 public:
  // The values that are wanted, by column.
  using Conditions = std::map<size_t, std::vector<std::string>>;

  // `names` must outlive the filter, and may grow meanwhile, as the keys of JSON Lines do.
  RowFilter(const Names& names, const IdColumns& ids, Conditions wanted, bool all_rows)
      : names_(names), ids_(ids), wanted_(std::move(wanted)), all_rows_(all_rows) {}

  // Lets a column of times have gaps, unless its name gives them a meaning, as accepted_at does.
  void AllowGaps(size_t column) {
    if (!IsStatusName(NameOf(column))) time_column_ = column;
  }

  // Whether the row meets the user's conditions.
  bool Accept(Cells cells);
  // Fails if the conditions refused every row, or if a status varied among the accepted ones.
  absl::Status Finish() const;

 private:
  struct Column {
    bool is_status = false;
    bool merges_times = false;  // Whether one real time stands for all.
    bool has_time = false;
    std::vector<std::string> values;  // The first few.

    void Observe(std::string_view cell);
    bool SuggestsStatus(bool has_name) const;
  };

  void WatchNextColumn();
  std::string_view NameOf(size_t i) const {
    return i < names_.size() ? names_[i] : std::string_view();
  }

  const Names& names_;
  IdColumns ids_;
  Conditions wanted_;
  bool all_rows_;
  std::optional<size_t> time_column_;
  std::map<size_t, Column> watched_;  // Those with no ids and no condition.
  std::map<size_t, Column> refused_;  // The values that failed a condition.
  size_t width_ = 0;
  bool has_accepted_ = false;
};

}  // namespace mutuals::edgelist
