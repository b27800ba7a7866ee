#include "server/edgelist/formula_guard.h"

#include <algorithm>

#include "server/edgelist/cells.h"

namespace mutuals::edgelist {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kOpenings[] = {"=",  "+",  "-",  "@",  "\t", "\r",
                                          "\n", "＝", "＋", "－", "＠"};
constexpr std::string_view kSkippedBeforeOpening = "'\" \0"sv;
constexpr std::string_view kCellBreaks = ";\t\r\n";

bool NeedsGuard(std::string_view text, size_t at) {
  if (at > 0 && kCellBreaks.find(text[at - 1]) == std::string_view::npos) return false;
  text.remove_prefix(std::min(text.find_first_not_of(kSkippedBeforeOpening, at), text.size()));
  return std::any_of(std::begin(kOpenings), std::end(kOpenings),
                     [&](std::string_view opening) { return text.starts_with(opening); });
}

}  // namespace

std::string AddFormulaGuards(std::string_view id) {
  std::string guarded;
  for (size_t at = 0; at < id.size(); ++at) {
    if (NeedsGuard(id, at) && !IsPlainNumber(id)) guarded += '\'';
    guarded += id[at];
  }
  return guarded;
}

std::string_view RemoveFormulaGuards(std::string_view cell, std::string& storage) {
  if (cell.find('\'') == std::string_view::npos) return cell;
  storage.clear();
  for (size_t at = 0; at < cell.size(); ++at) {
    if (cell[at] != '\'' || !NeedsGuard(cell, at)) storage += cell[at];
  }
  return storage;
}

}  // namespace mutuals::edgelist
