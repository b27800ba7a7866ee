#include "server/edgelist/cells.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

namespace mutuals::edgelist {
namespace {

constexpr LazyRE2 kPlainNumber = {R"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)"};
constexpr LazyRE2 kLocalNumber = {R"([-+]?\d{1,3}([,. \x{A0}\x{202F}]\d{3})+([.,]\d+)?|-?\d+,\d+)"};
constexpr LazyRE2 kDate = {
    R"((\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d? \pL{3,9} \d{4})([T ].*)?)"};
constexpr LazyRE2 kMissing = {
    R"((?i)|-|null|none|nil|undefined|\\N|nan|n/?a|<na>|-?inf(inity)?|#[a-z/0]+[!?]|#n/a)"};
// Three points would make an IPv4 address.
constexpr LazyRE2 kReformatted = {R"(\d+\.0+|\d(\.\d+)?[eE]\+\d+|[1-9]\d{0,2}(\.\d{3}){1,2}|)"
                                  R"([1-9]\d{0,2}([, \x{A0}\x{202F}]\d{3})+|[０-９]+)"};
// Left by another notation: (1, 2), ('a', 'b'), ="007".
constexpr LazyRE2 kWrapped = {R"([(\[][^)\]]*|'.+'|=".*")"};
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr LazyRE2 kTotal = {R"((?i)(grand )?totals?:?)"};
// PostgreSQL's text COPY and MySQL put a backslash before a backslash or a delimiter, and spell
// control characters with one. Away from their usual tabs, CORP\bob is far likelier than those.
constexpr LazyRE2 kEscaped = {R"(.*\\(\\.*)?)"};
constexpr LazyRE2 kEscapedAmongTabs = {R"(.*\\([\\0bfnrtv].*)?)"};

// A quick test that spares the usual ids the patterns: u17, a UUID, an address.
bool IsPlainlyACode(std::string_view cell) {
  bool has_digit = false;
  bool has_letter = false;
  for (const char c : cell) {
    has_digit |= IsDigit(c) || c == '@';
    has_letter |= absl::ascii_isalpha(c) && absl::ascii_tolower(c) != 'e';  // Not an exponent.
    if (has_digit && has_letter) return cell.front() != '#';
  }
  return false;
}

}  // namespace

Shape ShapeOf(std::string_view cell) {
  if (IsDigits(cell)) return Shape::kNumber;
  if (Matches(cell, kMissing)) return Shape::kMissing;
  if (IsPlainNumber(cell) || Matches(cell, kLocalNumber)) return Shape::kNumber;
  if (Matches(cell, kDate)) return Shape::kDate;
  return cell.find_first_of("0123456789@") == std::string_view::npos ? Shape::kWord : Shape::kCode;
}

bool IsPlainNumber(std::string_view cell) { return Matches(cell, kPlainNumber); }

std::optional<std::string_view> SignOfDamage(std::string_view id, std::string_view line,
                                             bool among_codes) {
  const auto is_unquoted = [&] { return line.find(fmt::format("\"{}\"", id)) == line.npos; };
  if (id.empty()) return std::nullopt;
  if (id.starts_with(kNoBreakSpace) || id.ends_with(kNoBreakSpace)) {
    return "one with a stray no-break space";
  }
  if (id.ends_with(':') && id.find(':') == id.size() - 1) {
    return "one with its delimiter attached (see --delimiter)";
  }
  if (absl::ascii_ispunct(id.front()) && Matches(id, kWrapped)) {
    return "one with the brackets or quotes of another notation";
  }
  if (id.find('\\') != id.npos &&
      Matches(id, line.find('\t') != line.npos ? kEscapedAmongTabs : kEscaped) && is_unquoted()) {
    return "one with the backslash escapes of a database's text dump (COPY has FORMAT csv)";
  }
  if ((id == "NULL" || id == "\\N" || id == "#N/A") && is_unquoted()) return "a missing value";
  if (!among_codes || IsPlainlyACode(id)) return std::nullopt;
  if (Matches(id, kReformatted)) return "a number that a spreadsheet or script has reformatted";
  if (Matches(id, kMissing)) return "a missing value";
  if (Matches(id, kTotal)) return "the label of a row of totals";
  return std::nullopt;
}

std::optional<double> ParseNumber(std::string_view cell) {
  double number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  if (error != std::errc() || end != cell.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<absl::Time> ParseDate(std::string_view cell) {
  if (cell.empty() || !IsDigit(cell[0])) return std::nullopt;  // Abseil accepts "infinite-future".
  if (cell.ends_with(" UTC")) cell.remove_suffix(4);
  std::string text(cell);
  std::ranges::replace_if(
      text, [](char c) { return c == 'T' || c == 't'; }, ' ');
  // A space in a format matches any number of them, even none.
  for (const char* format : {"%E4Y-%m-%d %H:%M:%E*S %Ez", "%E4Y-%m-%d %H:%M:%E*S", "%E4Y-%m-%d",
                             "%E4Y-%m-%d %H:%M %Ez", "%E4Y-%m-%d %H:%M"}) {
    if (absl::Time time; absl::ParseTime(format, text, &time, nullptr)) {
      return time;
    }
  }
  return std::nullopt;
}

std::string Quoted(std::string_view text) {
  constexpr size_t kShownBytes = 60;
  size_t size = std::min(text.size(), kShownBytes);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;  // Ends on a whole character.
  return fmt::format("{:?}{}", std::string(text.substr(0, size)), size < text.size() ? "..." : "");
}

}  // namespace mutuals::edgelist
