#include "server/store/sqlite/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace mutuals::store::sqlite {
namespace {

// Root works on behalf of whoever owns the place, such as a service that must read what is made.
absl::Status InheritOwner(int descriptor, const std::filesystem::path& path) {
  if (geteuid() != 0) return absl::OkStatus();
  struct stat parent {};
  const bool inherited = stat(("." / path).parent_path().c_str(), &parent) == 0 &&
                         fchown(descriptor, parent.st_uid, parent.st_gid) == 0;
  // Root in a container may lack the right, and then stays the owner.
  if (inherited || errno == EPERM || errno == EINVAL) return absl::OkStatus();
  return FileError(errno, "set the owner of", path);
}

}  // namespace

bool IsOutOfSpace(int error_number) {
  return error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
}

absl::Status FileError(int error_number, std::string_view action,
                       const std::filesystem::path& path) {
  const Code code = IsOutOfSpace(error_number) ? Code::kResourceExhausted
                    : error_number == EIO      ? Code::kUnavailable
                                               : Code::kFailedPrecondition;
  return Error(code, "cannot {} {}: {}", action, path.string(),
               std::generic_category().message(error_number));
}

absl::StatusOr<File> File::Open(const std::filesystem::path& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor < 0) return FileError(errno, "open", path);
  return File(path, descriptor);
}

absl::StatusOr<File> File::OpenOrCreate(const std::filesystem::path& path) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0 && errno == EEXIST) return Open(path, O_WRONLY);
  if (descriptor < 0) return FileError(errno, "create", path);
  File file(path, descriptor);
  RETURN_IF_ERROR(InheritOwner(descriptor, path));
  return file;
}

File::File(std::filesystem::path path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<std::string> File::Read(size_t limit) const {
  std::string bytes(limit, '\0');
  const ssize_t count = pread(descriptor_, bytes.data(), limit, 0);
  if (count < 0) return FileError(errno, "read", path_);
  bytes.resize(count);
  return bytes;
}

absl::Status File::Write(std::string_view bytes) const {
  const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), 0);
  if (std::cmp_equal(count, bytes.size())) return absl::OkStatus();
  return FileError(count < 0 ? errno : ENOSPC, "write", path_);
}

absl::Status File::Sync() const {
  return fdatasync(descriptor_) == 0 ? absl::OkStatus() : FileError(errno, "sync", path_);
}

absl::StatusOr<bool> File::TryLock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return FileError(errno, "lock", path_);
}

absl::Status SyncDirectory(const std::filesystem::path& directory) {
  ASSIGN_OR_RETURN(const File file, File::Open(directory, O_RDONLY | O_DIRECTORY));
  return file.Sync();
}

absl::Status File::CreateDirectories(const std::filesystem::path& directory) {
  std::filesystem::path path;
  for (const std::filesystem::path& part : directory) {
    path /= part;
    if (mkdir(path.c_str(), S_IRWXU) == 0) {
      ASSIGN_OR_RETURN(const File made, Open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
      RETURN_IF_ERROR(InheritOwner(made.descriptor_, path));
      RETURN_IF_ERROR(SyncDirectory(path / ".."));
    } else if (errno != EEXIST) {
      return FileError(errno, "create", path);
    }
  }
  return absl::OkStatus();
}

}  // namespace mutuals::store::sqlite
