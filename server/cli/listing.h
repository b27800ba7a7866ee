// Where a long list in CSV or JSON Lines goes: a file, which appears only once it is whole, or
// standard output. Not thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/cli/command_line.h"
#include "server/cli/progress.h"
#include "server/cli/replacement_file.h"
#include "server/edgelist/writer.h"

namespace mutuals::cli {

struct ListingFlags {
  // Binds --format. The command binds `path`, where empty and "-" mean standard output.
  void BindFormat(CommandLine& line);

  std::string path;
  std::optional<edgelist::Format> format;
};

class Listing {
 public:
  static absl::StatusOr<Listing> Open(const ListingFlags& flags);

  edgelist::Format format() const { return format_; }

  // Takes whole lines. A terminal gets their control characters escaped, and `progress` erased.
  absl::Status Append(std::string_view lines, Progress& progress);

  // Completes the list if `outcome` is OK. Otherwise a file is discarded, and standard output,
  // which cannot be taken back, ends in a line that is neither valid CSV nor JSON. Returns the
  // outcome.
  absl::Status Finish(const absl::Status& outcome);

 private:
  edgelist::Format format_ = edgelist::Format::kCsv;
  std::unique_ptr<ReplacementFile> file_;  // Null for standard output.
  bool has_printed_ = false;
};

}  // namespace mutuals::cli
