// Reads a small file whole: a certificate, a key or a list of tokens.
#pragma once

#include <string>

#include "server/base/status.h"

namespace mutuals {

// Works on pipes too. Refuses a file of more than 4 MiB. Errors name the path, never the content.
absl::StatusOr<std::string> ReadSmallFile(const std::string& path);

// Empty for an empty path. A file with no PEM block is an error, so that an empty one cannot turn
// protection off in silence.
absl::StatusOr<std::string> ReadPemFile(const std::string& path);

}  // namespace mutuals
