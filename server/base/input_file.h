// A file that the user named on the command line, where "-" means standard input.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "server/base/status.h"

namespace mutuals {

class InputFile {
 public:
  // The error does not name the file.
  static absl::StatusOr<InputFile> Open(const std::string& path);
  // What to call the file in a message.
  static std::string NameOf(const std::string& path) {
    return path == "-" ? "standard input" : path;
  }

  FILE* stream() const { return stream_.get(); }
  // From 0 to 1. Unknown for a pipe.
  std::optional<double> FractionRead() const;

 private:
  explicit InputFile(FILE* stream) : stream_(stream, std::fclose) {}

  std::unique_ptr<FILE, int (*)(FILE*)> stream_;
};

}  // namespace mutuals
