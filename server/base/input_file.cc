#include "server/base/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace mutuals {

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  FILE* stream = path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe");
  if (stream == nullptr) return absl::ErrnoToStatus(errno, "cannot read");
  return InputFile(stream);
}

std::optional<double> InputFile::FractionRead() const {
  struct stat file;
  if (fstat(fileno(stream()), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0) {
    return std::nullopt;
  }
  return ftello(stream()) / static_cast<double>(file.st_size);
}

}  // namespace mutuals
