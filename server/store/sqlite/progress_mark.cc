#include "server/store/sqlite/progress_mark.h"

#include <endian.h>
#include <fcntl.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <utility>

namespace mutuals::store::sqlite {
namespace {

// Commits in this span share one sync of the mark, which is rare beside their own syncs.
constexpr std::chrono::milliseconds kSyncDelay{200};

// Little-endian: history, sequence, stamp, and the CRC-32 of those three.
using Words = std::array<uint64_t, 4>;

std::string Encode(const Position& position) {
  Words words{htole64(position.history), htole64(position.sequence), htole64(position.stamp)};
  words.back() = htole64(
      crc32(0, reinterpret_cast<const Bytef*>(words.data()), sizeof(words) - sizeof(words.back())));
  return {reinterpret_cast<const char*>(words.data()), sizeof(words)};
}

// Puts a whole mark at `path`, or after a crash leaves what was there.
absl::Status Replace(const std::filesystem::path& path, const Position& position) {
  const std::filesystem::path temporary = path.string() + ".new";
  ASSIGN_OR_RETURN(const File file, File::OpenOrCreate(temporary));
  RETURN_IF_ERROR(file.Write(Encode(position)));
  RETURN_IF_ERROR(file.Sync());
  if (std::rename(temporary.c_str(), path.c_str()) != 0) return FileError(errno, "create", path);
  return SyncDirectory(path.parent_path());
}

}  // namespace

absl::StatusOr<Position> ProgressMark::Read(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const File file, File::Open(path, O_RDONLY));
  ASSIGN_OR_RETURN(const std::string bytes, file.Read(sizeof(Words) + 1));
  Words words{};
  bytes.copy(reinterpret_cast<char*>(words.data()), sizeof(words));
  const Position position{le64toh(words[0]), le64toh(words[1]), le64toh(words[2])};
  if (bytes != Encode(position)) return Error(Code::kDataLoss, "the progress mark is damaged");
  return position;
}

absl::StatusOr<std::unique_ptr<ProgressMark>> ProgressMark::Open(const std::filesystem::path& path,
                                                                 const Position& position) {
  if (!Read(path).ok()) RETURN_IF_ERROR(Replace(path, position));
  ASSIGN_OR_RETURN(File file, File::Open(path, O_WRONLY));
  RETURN_IF_ERROR(file.Write(Encode(position)));
  RETURN_IF_ERROR(file.Sync());
  return std::make_unique<ProgressMark>(std::move(file));
}

ProgressMark::ProgressMark(File file)
    : file_(std::move(file)), syncer_([this] {
        // A mark that trails is safe, and the next Advance writes all of it again.
        while (AwaitSync()) file_.Sync().IgnoreError();
      }) {}

ProgressMark::~ProgressMark() {
  const MutexLock lock(mutex_);
  closing_ = true;
  changed_.Signal();
}

absl::Status ProgressMark::Advance(const Position& position) {
  if (const absl::Status written = file_.Write(Encode(position)); !written.ok()) {
    // Not even a full disk is reported as one, which would say that nothing was stored.
    return absl::UnavailableError(written.message());
  }
  const MutexLock lock(mutex_);
  if (!std::exchange(unsynced_, true)) changed_.Signal();
  return absl::OkStatus();
}

bool ProgressMark::AwaitSync() {
  const MutexLock lock(mutex_);
  while (!unsynced_ && !closing_) changed_.Wait(mutex_);
  const auto due = std::chrono::steady_clock::now() + kSyncDelay;
  while (!closing_ && changed_.WaitUntil(mutex_, due)) continue;
  return std::exchange(unsynced_, false);
}

}  // namespace mutuals::store::sqlite
