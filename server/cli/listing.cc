#include "server/cli/listing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "server/cli/output.h"

namespace mutuals::cli {

using edgelist::Format;

void ListingFlags::BindFormat(CommandLine& line) {
  line.Choice("--format", format, {{"csv", Format::kCsv}, {"jsonl", Format::kJsonLines}},
              "CSV, unless this or the file's name says JSON Lines");
}

absl::StatusOr<Listing> Listing::Open(const ListingFlags& flags) {
  const std::string name = absl::AsciiStrToLower(flags.path);
  if (name.ends_with(".gz")) return UsageError("to compress the list, pipe it through gzip");
  const bool named_json =
      name.ends_with(".jsonl") || name.ends_with(".ndjson") || name.ends_with(".json");
  Listing listing;
  listing.format_ = flags.format.value_or(named_json ? Format::kJsonLines : Format::kCsv);
  if (!name.empty() && name != "-") {
    ASSIGN_OR_RETURN(listing.file_, ReplacementFile::Create(flags.path));
  }
  return listing;
}

absl::Status Listing::Append(std::string_view lines, Progress& progress) {
  if (file_ != nullptr) return file_->Append(lines);
  has_printed_ |= !lines.empty();
  if (isatty(STDOUT_FILENO) != 0) {
    progress.Erase();
    const absl::string_view text(lines.data(), lines.size());
    for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      fmt::print("{}\n", OneLine({line.data(), line.size()}));
    }
  } else if (std::fwrite(lines.data(), 1, lines.size(), stdout) != lines.size()) {
    return absl::ErrnoToStatus(errno, "cannot write the output");
  }
  return absl::OkStatus();
}

absl::Status Listing::Finish(const absl::Status& outcome) {
  if (outcome.ok()) return file_ == nullptr ? outcome : file_->Commit();
  if (has_printed_) std::fputs("\"INCOMPLETE: mutuals failed here\n", stdout);
  return outcome;
}

}  // namespace mutuals::cli
