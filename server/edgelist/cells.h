// What the text of one cell looks like. Ids are opaque, so none of this ever changes one: it only
// tells headers from data, and spots ids that another program has spoiled. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mutuals::edgelist {

inline bool IsBlank(int c) { return c == ' ' || c == '\t'; }
inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

inline bool IsDigits(std::string_view text) {
  for (const char c : text) {
    if (!IsDigit(c)) return false;
  }
  return !text.empty();
}

inline std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

enum class Shape {
  kMissing,  // Empty, NULL, #N/A
  kNumber,   // 7, -1.5, 1,234
  kDate,     // 2024-01-31, 31/01/2024 10:00
  kCode,     // Any other text with a digit or an @: u17, a UUID, an address
  kWord,
};
Shape ShapeOf(std::string_view cell);

// Digits with an optional sign, fraction and exponent.
bool IsPlainNumber(std::string_view cell);

// Why `cell` is probably no real id, whatever its neighbours are.
std::optional<std::string_view> SignOfDamage(std::string_view cell);

// Likewise, given that its neighbours are numbers or codes.
std::optional<std::string_view> SignOfDamageAmongCodes(std::string_view cell);

// Whether `cell` is how a database or spreadsheet writes a missing value, and hardly a name.
inline bool IsNullMark(std::string_view cell) {
  return cell == "NULL" || cell == "\\N" || cell == "#N/A";
}

// A number as it stands, or an ISO 8601 date or time as Unix seconds (UTC unless it has an offset).
std::optional<double> ParseTime(std::string_view cell);

// The start of `text`, quoted and escaped for a message.
std::string Quoted(std::string_view text);

}  // namespace mutuals::edgelist
