#include "server/edgelist/rows.h"

#include <absl/strings/str_split.h>
#include <csv.h>

#include <algorithm>

namespace mutuals::edgelist {
namespace {

constexpr size_t kIdCells = 2;
constexpr unsigned char kNeverInUtf8 = 0xFF;

constexpr LazyRE2 kDecoration = {R"([-+|,;: \t]*--[-+|,;: \t]*|\(\d+ rows?( affected)?\))"};

// A delimiter for absl::StrSplit. Abseil's own are made for long texts, and are slower on a row.
struct ByEither {
  absl::string_view Find(absl::string_view text, size_t at) const {
    while (at < text.size() && text[at] != one && text[at] != other) ++at;
    return {text.data() + at, at < text.size() ? 1U : 0U};
  }

  char one;
  char other;
};

}  // namespace

std::optional<std::string_view> CommentText(std::string_view line) {
  line = Trim(line);
  if (line.starts_with('#') || line.starts_with('%')) return line.substr(1);
  if (line.starts_with("// ")) return line.substr(2);
  if (line.starts_with("```")) return line.substr(3);  // Pasted along with a snippet.
  return std::nullopt;
}

bool IsDecoration(std::string_view line) {
  line = Trim(line);
  const bool may_be = line.starts_with("--") || line.starts_with("+-") || line.starts_with('|') ||
                      line.starts_with('(');
  return may_be && Matches(line, kDecoration);
}

RowSplitter::RowSplitter(char delimiter)
    : delimiter_(delimiter), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), CSV_STRICT | CSV_REPALL_NL);
  csv_set_blk_size(parser_.get(), kRowBytes / 16);  // libcsv grows its buffer by addition.
  csv_set_delim(parser_.get(), delimiter);
  if (delimiter == kSpaces) {
    // libcsv merges no runs of delimiters, but it finds no cell between two terminators.
    csv_set_delim(parser_.get(), kNeverInUtf8);
    csv_set_space_func(parser_.get(), [](unsigned char) { return 0; });
    csv_set_term_func(parser_.get(),
                      [](unsigned char c) -> int { return IsBlank(c) || c == '\r' || c == '\n'; });
  }
}

RowSplitter::~RowSplitter() { csv_free(parser_.get()); }

absl::Status RowSplitter::Split(const Line& first, Lines& rest) {
  if (const size_t nul = first.text.find('\0');
      nul != std::string_view::npos && nul < first.text.find('"')) {
    return ErrorAt(first.number,
                   "a NUL byte stands outside quotes, so the file is damaged or is not UTF-8. If "
                   "it is UTF-16, convert it with `iconv -f UTF-16LE -t UTF-8`");
  }
  last_line_ = first.text;
  quoted_row_.clear();
  if (!SplitUnquoted(first.text)) RETURN_IF_ERROR(ParseQuoted(first, rest));
  written_cells_ = cells_.size();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return absl::OkStatus();
}

// libcsv does not say, so this steps through the row by the cells that it found.
bool RowSplitter::WasQuoted(size_t column) const {
  const char* const padding = delimiter_ == '\t' ? " " : " \t";
  for (size_t i = 0, at = 0; (at = quoted_row_.find_first_not_of(padding, at)) != SIZE_MAX; ++i) {
    const bool quoted = quoted_row_[at] == '"';
    if (i == column) return quoted;
    at += cells_[i].size() + (quoted ? 2 + std::ranges::count(cells_[i], '"') : 0);
    if (delimiter_ != kSpaces) at = quoted_row_.find(delimiter_, at) + 1;
  }
  return false;
}

bool RowSplitter::SplitUnquoted(std::string_view text) {
  cells_.clear();
  const bool spaced = delimiter_ == kSpaces;
  const ByEither delimiter{delimiter_, spaced ? '\t' : delimiter_};
  for (const auto part : absl::StrSplit(absl::string_view(text.data(), text.size()), delimiter)) {
    const std::string_view cell = Trim({part.data(), part.size()});
    if (cell.starts_with('"')) return false;
    if (spaced && cell.empty()) continue;
    if (spaced && cells_.size() >= kIdCells && (cell[0] == '#' || cell[0] == '{')) break;
    cells_.emplace_back(cell.data(), cell.size());
  }
  return true;
}

absl::Status RowSplitter::ParseQuoted(Line line, Lines& rest) {
  const uint64_t start = line.number;
  const auto on_cell = [](void* text, size_t size, void* context) {
    auto& self = *static_cast<RowSplitter*>(context);
    self.parsed_text_.append(static_cast<const char*>(text), size);
    self.parsed_sizes_.push_back(size);
  };
  const auto on_terminator = [](int c, void* context) {
    if (!IsBlank(c)) static_cast<RowSplitter*>(context)->row_ended_ = true;
  };
  const auto parse = [&](std::string_view text) {
    return csv_parse(parser_.get(), text.data(), text.size(), on_cell, on_terminator, this) ==
           text.size();
  };

  csv_fini(parser_.get(), nullptr, nullptr, nullptr);  // Forgets a row that failed.
  cells_.clear();
  parsed_text_.clear();
  parsed_sizes_.clear();
  row_ended_ = false;
  for (size_t bytes = 0;;) {
    if (!parse(line.text) || !parse(line.ending.empty() ? "\n" : line.ending)) {
      return ErrorAt(start,
                     "a quote is out of place or not closed in {} ({}). Put the whole cell in "
                     "quotes, and double each quote inside it",
                     Quoted(line.text), csv_strerror(csv_error(parser_.get())));
    }
    last_line_ = line.text;
    quoted_row_.append(line.text).append(line.ending);
    if (row_ended_) break;
    bytes += line.text.size() + line.ending.size();
    if (bytes > kRowBytes || !rest.Next(line)) {
      RETURN_IF_ERROR(rest.status());
      return ErrorAt(start, "a quote is not closed; the file may be cut short");
    }
  }
  const char* at = parsed_text_.data();
  for (const size_t size : parsed_sizes_) {
    cells_.emplace_back(at, size);
    at += size;
  }
  return absl::OkStatus();
}

}  // namespace mutuals::edgelist
