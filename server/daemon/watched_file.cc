#include "server/daemon/watched_file.h"

#include <sys/stat.h>

#include <utility>

namespace mutuals::daemon {

absl::StatusOr<std::string> WatchedFile::Read() {
  if (piped_) return *piped_;
  const bool first = !std::exchange(was_read_, true);
  read_ = polled_ = CurrentStamp();
  if (read_) return reader_(path_);
  // Opening a pipe that has taken the file's place could block for ever.
  if (!first) return Error(Code::kNotFound, "{} is missing, or is no longer a file", path_);
  ASSIGN_OR_RETURN(piped_, reader_(path_));
  return *piped_;
}

bool WatchedFile::Poll() {
  if (!was_read_ || piped_) return false;
  const Stamp before = std::exchange(polled_, CurrentStamp());
  is_settled_ = polled_ == before;
  return is_settled_ && polled_ != read_;
}

WatchedFile::Stamp WatchedFile::CurrentStamp() const {
  struct stat file = {};
  if (stat(path_.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  // The time of the last change of status, which unlike that of modification cannot be set back.
  return std::array<int64_t, 5>{static_cast<int64_t>(file.st_dev),
                                static_cast<int64_t>(file.st_ino), file.st_size,
                                file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

}  // namespace mutuals::daemon
