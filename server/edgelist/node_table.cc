#include "server/edgelist/node_table.h"

#include <algorithm>

#include "server/edgelist/cells.h"

namespace mutuals::edgelist {
namespace {

#define PEOPLE "(node|user|viewer|member|account|person|profile)"
constexpr LazyRE2 kNodeIdName = {"(?i)" PEOPLE "s?|(" PEOPLE "[_ -]?)?(id|uu?id|name|e-?mail)s?"};
#undef PEOPLE
constexpr LazyRE2 kAnyIdName = {R"([\pL_ ]+([_ ](?i:id)|[a-z](Id|ID)))"};
constexpr LazyRE2 kUsualLabel = {
    "(?i)(age|minor|adult|country|region|city|locale|lang|language|gender|sex|tenant|org|"
    "organi[sz]ation|company|workspace|school|plan|tier|role|segment|cohort|label)"
    "([_ ]?(id|code|name|group|band|range))?"};
constexpr LazyRE2 kNull = {R"(\\N|NULL|null|#N/A)"};

}  // namespace

bool IsNodeIdName(std::string_view name, bool any_id) {
  return Matches(name, kNodeIdName) || (any_id && Matches(name, kAnyIdName));
}

bool IsVisibilityName(std::string_view name) {
  return name == kSuggestibleColumn || name == kUsableAsMutualColumn;
}

bool IsNull(std::string_view cell) { return cell.size() <= 4 && Matches(cell, kNull); }

absl::Status RefuseNodeTable(const Names& names, bool is_export, graph::Relation relation) {
  if (names.size() < 2 || relation == graph::Relation::kMembership) return absl::OkStatus();
  const bool has_visibility = std::ranges::any_of(names, IsVisibilityName);
  const auto is_label = [](const std::string& name) { return Matches(name, kUsualLabel); };
  // In buyer_id,seller_id,country the label describes the pair.
  const auto is_id = [&](const auto& name) { return IsNodeIdName(name, true) && !is_label(name); };
  const bool describes_one_node =
      is_id(names[0]) && std::ranges::count_if(names, is_id) == 1 &&
      FamiliarIdColumns(names).empty() &&
      (names[0] == kNodeColumn || has_visibility || std::ranges::any_of(names, is_label));
  if (!has_visibility && MembershipColumns(names) && FamiliarIdColumns(names).empty()) {
    return absl::InvalidArgumentError(
        "the file seems to hold memberships or labels, not pairs of nodes. Import it with "
        "--memberships or --labels, or choose two columns of ids with --columns");
  }
  if (!is_export && !describes_one_node) return absl::OkStatus();
  return Error(Code::kInvalidArgument,
               "the file seems to hold {0}, not pairs. Import it with --{0}, or choose two columns "
               "of ids with --columns",
               has_visibility ? "visibility" : "labels");
}

}  // namespace mutuals::edgelist
