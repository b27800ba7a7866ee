#include <algorithm>

#include "server/edgelist/layout.h"

namespace mutuals::edgelist {
namespace {

constexpr LazyRE2 kIdName = {R"(.+([_ .-](?i:id|name|email)|[a-z](Id|ID|Name|Email)))"};
// An e-mail address, or text with five digits or more, such as a UUID.
constexpr LazyRE2 kNeverAName = {R"(.+@.+\..+|(\D*\d){5}.*)"};

template <typename Test>
bool AnyCell(SampleRows rows, Test test) {
  return std::ranges::any_of(rows, [&](auto& row) { return std::ranges::any_of(row.cells, test); });
}

// The rows after row `index`, up to any repeat of it, as files joined end to end have.
SampleRows Below(SampleRows rows, size_t index) {
  const SampleRows rest = rows.subspan(index + 1);
  return {rest.begin(), std::ranges::find(rest, rows[index].cells, &SampleRow::cells)};
}

bool HoldsOnlyNumbers(SampleRows rows, size_t column) {
  return IsNumeric(UsualShape(rows, column)) &&
         std::ranges::none_of(rows, [&](auto& row) { return IsText(ShapeOf(row.cell(column))); });
}

// pandas calls unnamed columns 0, 1 and so on.
bool NumbersColumns(const SampleRow& row, size_t first) {
  for (size_t column = first; column < std::max(row.cells.size(), first + 2); ++column) {
    if (row.cell(column) != std::to_string(column - first)) return false;
  }
  return true;
}

bool HasChosenName(const SampleRow& row, const ReadOptions& options) {
  const auto has = [&](const std::string& column) {
    return !column.empty() && !IsDigits(column) && FindColumn(row.cells, column).ok();
  };
  return has(options.source_column) || has(options.target_column) || has(options.time_column) ||
         std::ranges::any_of(options.where, has, &Condition::column);
}

// As user1,user2 is, unless user3 is among the ids.
bool IsNumberedHeader(SampleRows rows, size_t index) {
  const SampleRow& row = rows[index];
  const std::vector<IdColumns> ids = FamiliarIdColumns(row.cells);
  if (ids.empty() || rows.size() == 1) return false;
  const std::string stem =
      SharedStem(row.cell(ids[0].source), row.cell(ids[0].target)).value_or("");
  const auto has_stem = [&](const std::string& cell) { return HasStem(cell, stem); };
  return !AnyCell(rows.first(index), has_stem) && !AnyCell(Below(rows, index), has_stem);
}

bool HasColumnNames(const SampleRow& row, SampleRows body) {
  if (row.cell(0).empty() && NumbersColumns(row, 1)) return true;
  if (AnyCell({&row, 1}, [](const auto& cell) { return IsNumeric(ShapeOf(cell)); })) return false;
  for (size_t column = 0; column < row.cells.size(); ++column) {
    const std::string_view name = row.cell(column);  // pandas gives its index an empty one.
    if (IsAttributeName(name) && (IsText(ShapeOf(name)) || (column == 0 && name.empty())) &&
        HoldsOnlyNumbers(body, column))
      return true;
  }
  const auto is_id_name = [](std::string_view cell) { return Matches(cell, kIdName); };
  return is_id_name(row.cell(0)) && is_id_name(row.cell(1)) && !AnyCell(body, is_id_name);
}

bool IsTitle(const SampleRow& row) {
  return std::ranges::count_if(row.cells, [](const auto& cell) { return !cell.empty(); }) == 1;
}

}  // namespace

absl::StatusOr<std::optional<Header>> FindHeader(const Sample& sample, const ReadOptions& options) {
  const SampleRows rows = sample.rows;
  const bool is_promised = options.header == true;
  const size_t first = std::ranges::find_if_not(rows, IsTitle) - rows.begin();
  if (options.header == false || first == rows.size()) return std::nullopt;
  if (is_promised && rows[0].cells.size() > 1) return Header{0, true};

  for (size_t index = first; index < sample.top().size(); ++index) {
    const SampleRow& row = rows[index];
    const bool is_certain =
        HasChosenName(row, options) || IsCertainHeader(row.cells) ||
        (options.relation == graph::Relation::kMembership && MembershipColumns(row.cells));
    if (!is_certain && !IsNumberedHeader(rows, index)) continue;
    if (index == first) return Header{index, is_certain || is_promised};
    return ErrorAt(rows[first].line,
                   "cannot tell whether {} is a title or a pair. If the header is on line {}, "
                   "pass --skip-lines {}; if there is none, --no-header",
                   Quoted(rows[first].text), row.line, row.line - 1);
  }
  if (HasColumnNames(rows[first], Below(rows, first))) return Header{first, is_promised};
  return std::nullopt;
}

bool IsCertainHeader(const Names& cells) {
  return std::ranges::any_of(FamiliarIdColumns(cells), [&](const IdColumns& ids) {
    return !SharedStem(cells[ids.source], cells[ids.target]);
  });
}

bool MayBeHeader(const SampleRow& row, const IdColumns& ids) {
  const auto may_be_name = [](std::string_view id) {
    return !IsNumeric(ShapeOf(id)) && !Matches(id, kNeverAName);
  };
  return may_be_name(row.cell(ids.source)) || may_be_name(row.cell(ids.target)) ||
         NumbersColumns(row, 0);
}

void FirstRowCheck::Observe(std::string_view source, std::string_view target) {
  const std::string_view first_source = row_.cell(ids_.source);
  const std::string_view first_target = row_.cell(ids_.target);
  const auto is_in_first_row = [&](auto id) { return id == first_source || id == first_target; };
  // A repeat of the whole row proves nothing, since joined files repeat their header.
  if (looks_like_data_ || (source == first_source && target == first_target)) return;
  looks_like_data_ = is_in_first_row(source) || is_in_first_row(target);
}

absl::Status FirstRowCheck::Finish() const {
  if (is_header_ != looks_like_data_) return absl::OkStatus();
  return ErrorAt(row_.line,
                 "cannot tell whether {} is a header or a pair. Pass --header or --no-header",
                 Quoted(row_.text));
}

}  // namespace mutuals::edgelist
