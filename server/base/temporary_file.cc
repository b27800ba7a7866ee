#include "server/base/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>

namespace mutuals {
namespace {

// Its code is never one that a caller would take for a server's.
absl::Status FileError(int error) {
  return Error(Code::kInternal, "cannot use a temporary file (TMPDIR chooses where it goes): {}",
               std::generic_category().message(error));
}

}  // namespace

TemporaryFile::~TemporaryFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status TemporaryFile::Create() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "mutuals-XXXXXX";
  if (error) return FileError(error.value());
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) return FileError(errno);
  unlink(path.c_str());
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> TemporaryFile::Append(std::string_view bytes) {
  if (descriptor_ < 0) RETURN_IF_ERROR(Create());
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(descriptor_, &bytes[done], bytes.size() - done, size_ + done);
    if (written < 0) return FileError(errno);
    done += written;
  }
  return std::exchange(size_, size_ + bytes.size());
}

absl::Status TemporaryFile::Read(uint64_t offset, std::span<char> bytes) const {
  const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
  if (std::cmp_equal(count, bytes.size())) return absl::OkStatus();
  return FileError(count < 0 ? errno : EIO);
}

}  // namespace mutuals
