// Puts text into SQL so that it stays text.
#pragma once

#include <absl/strings/str_replace.h>

#include <string>
#include <string_view>

namespace mutuals::sync {

inline std::string QuoteName(const std::string& name) {
  return '"' + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + '"';
}

// It reads the same whatever `standard_conforming_strings` says.
inline std::string QuoteLiteral(const std::string& text) {
  return "E'" + absl::StrReplaceAll(text, {{"'", "''"}, {"\\", "\\\\"}}) + "'";
}

// The text form of an array, for a parameter such as $1::text[].
class ArrayText {
 public:
  void Add(std::string_view item) {
    const char* opening = empty() ? "\"" : ",\"";
    text_.pop_back();
    text_ += opening;
    for (const char c : item) {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += c;
    }
    text_ += "\"}";
  }

  bool empty() const { return text_.size() == 2; }
  const std::string& text() const { return text_; }

 private:
  std::string text_ = "{}";
};

}  // namespace mutuals::sync
