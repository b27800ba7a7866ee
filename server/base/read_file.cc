#include "server/base/read_file.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace mutuals {
namespace {

// A bundle of every public certificate authority takes about 200 KiB.
constexpr size_t kMaxMebibytes = 4;

}  // namespace

absl::StatusOr<std::string> ReadSmallFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open " + path);
  std::string content;
  std::array<char, BUFSIZ> buffer;
  while (const size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    content.append(buffer.data(), size);
    if (content.size() > kMaxMebibytes << 20) {
      return Error(Code::kInvalidArgument, "{} is larger than {} MiB", path, kMaxMebibytes);
    }
  }
  if (std::ferror(file.get())) return absl::ErrnoToStatus(errno, "cannot read " + path);
  return content;
}

absl::StatusOr<std::string> ReadPemFile(const std::string& path) {
  if (path.empty()) return "";
  ASSIGN_OR_RETURN(std::string text, ReadSmallFile(path));
  if (text.find("-----BEGIN ") != std::string::npos) return text;
  return Error(Code::kInvalidArgument, "{} is not a PEM file", path);
}

}  // namespace mutuals
