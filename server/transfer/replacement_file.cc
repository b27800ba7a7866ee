#include "server/transfer/replacement_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "server/base/interrupts.h"

namespace mutuals::transfer {
namespace {

std::atomic<const char*> uncommitted_path;

void RemoveUncommitted() {
  if (const char* path = uncommitted_path.exchange(nullptr)) unlink(path);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ReplacementFile>> ReplacementFile::Create(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    return Error(Code::kInvalidArgument, "{} is not a regular file", path);
  }
  fs::path destination = fs::weakly_canonical(fs::path(".") / path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot write " + path);

  std::unique_ptr<ReplacementFile> file(new ReplacementFile(std::move(destination)));
  uncommitted_path = file->temporary_.c_str();
  CleanUpOnInterrupt(RemoveUncommitted);
  const int descriptor = mkostemp(file->temporary_.data(), O_CLOEXEC);
  if (descriptor < 0) return file->WriteError();
  file->file_ = fdopen(descriptor, "wb");
  if (file->file_ == nullptr) return file->WriteError();
  return file;
}

ReplacementFile::ReplacementFile(std::filesystem::path destination)
    : destination_(std::move(destination)), temporary_(destination_.string() + ".partial-XXXXXX") {}

ReplacementFile::~ReplacementFile() {
  RemoveUncommitted();
  if (file_ != nullptr) std::fclose(file_);
}

absl::Status ReplacementFile::Append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) return WriteError();
  return absl::OkStatus();
}

absl::Status ReplacementFile::Commit() {
  if (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0 ||
      std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    return WriteError();
  }
  uncommitted_path = nullptr;
  // The new name survives a power cut only once its directory is synced.
  const int directory = open(destination_.parent_path().c_str(), O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return WriteError();
  const absl::Cleanup close_directory = [directory] { close(directory); };
  return fsync(directory) == 0 ? absl::OkStatus() : WriteError();
}

absl::Status ReplacementFile::WriteError() const {
  return absl::ErrnoToStatus(errno, "cannot write " + destination_.string());
}

}  // namespace mutuals::transfer
