#include "server/cli/list_output.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "server/base/interrupts.h"
#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

using edgelist::Format;
using edgelist::kIncompleteEnd;
using edgelist::kIncompleteStart;

absl::Status WriteError() { return absl::ErrnoToStatus(errno, "cannot write the output"); }

// Leaves nothing in the buffer, where a signal would strand it.
absl::Status Print(std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
  return written && std::fflush(stdout) == 0 ? absl::OkStatus() : WriteError();
}

// Async-signal-safe.
void MarkIncomplete() {
  // Makes room in a pipe, so that a reader that has stalled cannot keep the process alive.
  if (const int size = fcntl(STDOUT_FILENO, F_GETPIPE_SZ); size > 0) {
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 2 * size);
  }
  [[maybe_unused]] const ssize_t written =
      write(STDOUT_FILENO, kIncompleteEnd.data(), kIncompleteEnd.size());
}

bool CanRewriteStandardOutput() {
  struct stat file;
  return fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode) &&
         (fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND) == 0;
}

}  // namespace

void ListFlags::BindFormat(CommandLine& line) {
  line.Choice("--format", format, {{"csv", Format::kCsv}, {"jsonl", Format::kJsonLines}},
              "CSV, unless this or the file's name says JSON Lines");
}

absl::StatusOr<ListOutput> ListOutput::Open(const ListFlags& flags, Progress& progress) {
  const std::string name = absl::AsciiStrToLower(flags.path);
  if (name.ends_with(".gz")) return UsageError("to compress the list, pipe it through gzip");
  const bool named_json =
      name.ends_with(".jsonl") || name.ends_with(".ndjson") || name.ends_with(".json");
  ListOutput output(flags.format.value_or(named_json ? Format::kJsonLines : Format::kCsv),
                    progress);
  if (name.empty() || name == "-") {
    CleanUpOnInterrupt(MarkIncomplete);
  } else {
    ASSIGN_OR_RETURN(output.file_, transfer::ReplacementFile::Create(flags.path));
  }
  return output;
}

absl::Status ListOutput::Append(std::string_view lines) {
  if (file_ != nullptr) return file_->Append(lines);
  if (lines.empty()) return absl::OkStatus();
  if (!std::exchange(has_printed_, true) && lines.size() >= kIncompleteStart.size() &&
      CanRewriteStandardOutput()) {
    RETURN_IF_ERROR(WithholdStart(lines));
  }
  if (isatty(STDOUT_FILENO) == 0) return Print(lines);
  progress_->Erase();
  const absl::string_view text(lines.data(), lines.size());
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    fmt::print("{}\n", OneLine({line.data(), line.size()}));
  }
  return absl::OkStatus();
}

// SIGKILL or a full disk leaves no chance to mark the end, so a redirected list begins with a mark,
// which Finish overwrites. Only a list with a short header and no row is shorter than the mark.
absl::Status ListOutput::WithholdStart(std::string_view& lines) {
  withheld_offset_ = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  withheld_ = lines.substr(0, kIncompleteStart.size());
  lines.remove_prefix(withheld_.size());
  return Print(kIncompleteStart);
}

absl::Status ListOutput::Finish(const absl::Status& outcome) {
  if (file_ != nullptr) return outcome.ok() ? file_->Commit() : outcome;
  if (!outcome.ok()) {
    if (has_printed_) MarkIncomplete();
    return outcome;
  }
  if (withheld_.empty()) return absl::OkStatus();
  const ssize_t written =
      pwrite(STDOUT_FILENO, withheld_.data(), withheld_.size(), withheld_offset_);
  return written == std::ssize(withheld_) ? absl::OkStatus() : WriteError();
}

}  // namespace mutuals::cli
