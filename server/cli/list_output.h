// Where a long list in CSV or JSON Lines goes. A list that is not whole never passes for one that
// is: a file appears only at the end, and standard output, which cannot be taken back, is marked so
// that it is neither valid CSV nor JSON. Only one may exist at a time. Not thread-safe.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/cli/command_line.h"
#include "server/cli/progress.h"
#include "server/edgelist/writer.h"
#include "server/transfer/replacement_file.h"

namespace mutuals::cli {

struct ListFlags {
  // Binds --format. The command binds `path`, where empty and "-" mean standard output.
  void BindFormat(CommandLine& line);

  std::string path;
  std::optional<edgelist::Format> format;
};

class ListOutput {
 public:
  // `progress` must outlive the result, which erases it before printing to a terminal.
  static absl::StatusOr<ListOutput> Open(const ListFlags& flags, Progress& progress);

  edgelist::Format format() const { return format_; }

  // Takes whole lines. A terminal gets their control characters escaped.
  absl::Status Append(std::string_view lines);

  // Completes the list if `outcome` is OK, and otherwise discards or marks it. Returns the outcome.
  absl::Status Finish(const absl::Status& outcome);

 private:
  ListOutput(edgelist::Format format, Progress& progress) : format_(format), progress_(&progress) {}

  absl::Status WithholdStart(std::string_view& lines);

  edgelist::Format format_;
  Progress* progress_;
  std::unique_ptr<transfer::ReplacementFile> file_;  // Null for standard output.
  bool has_printed_ = false;
  std::string withheld_;  // The first bytes of the list, which belong at `withheld_offset_`.
  off_t withheld_offset_ = 0;
};

}  // namespace mutuals::cli
