#include "server/transfer/disk_queue.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace mutuals::transfer {
namespace {

struct RecordHeader {
  uint64_t bytes;
  uint64_t items;
};

absl::Status FileError(int error = errno) {
  return absl::ErrnoToStatus(error, "cannot use a temporary file (TMPDIR chooses where it goes)");
}

}  // namespace

absl::StatusOr<DiskQueue> DiskQueue::Create() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "mutuals-XXXXXX";
  if (error) return FileError(error.value());
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return FileError();
  unlink(path.c_str());
  FILE* file = fdopen(descriptor, "w+b");
  if (file == nullptr) return FileError();
  return DiskQueue(file);
}

absl::Status DiskQueue::Append(std::string_view bytes, uint64_t items) {
  const RecordHeader header{bytes.size(), items};
  if (std::fwrite(&header, sizeof header, 1, file_.get()) != 1 ||
      std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    return FileError();
  }
  total_items_ += items;
  ++unread_records_;
  return absl::OkStatus();
}

absl::Status DiskQueue::Rewind() {
  return std::fseek(file_.get(), 0, SEEK_SET) == 0 ? absl::OkStatus() : FileError();
}

absl::StatusOr<std::optional<DiskQueue::Record>> DiskQueue::Next() {
  if (unread_records_ == 0) return std::optional<Record>();
  --unread_records_;
  RecordHeader header;
  if (std::fread(&header, sizeof header, 1, file_.get()) != 1) return FileError(EIO);
  Record record{std::string(header.bytes, '\0'), header.items};
  if (std::fread(record.bytes.data(), 1, header.bytes, file_.get()) != header.bytes) {
    return FileError(EIO);
  }
  return std::optional(std::move(record));
}

}  // namespace mutuals::transfer
