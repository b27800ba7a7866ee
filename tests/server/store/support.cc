#include "tests/server/store/support.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

namespace mutuals::store {

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "mutuals-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::system_error(errno, std::generic_category(), pattern);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

void WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

Position At(uint64_t sequence) { return {0xfedc'ba98'7654'3210, sequence, ~sequence}; }

BlobSink CollectIn(Blobs& blobs) {
  return [&blobs](std::string_view blob) {
    blobs.emplace_back(blob);
    return absl::OkStatus();
  };
}

absl::Status Create(Store& store, const Position& position) {
  return store.Create(position, [](uint64_t /*instance*/) { return ""; });
}

absl::Status Append(Store& store, std::string blob) {
  Blobs missed;
  return store.Append(INT64_MAX, CollectIn(missed), [&](const Position& tip, uint64_t) {
    return Record{At(tip.sequence + 1), std::move(blob)};
  });
}

absl::Status WriteSnapshot(Store& store, const Position& position, std::string_view manifest,
                           const Blobs& chunks) {
  ASSIGN_OR_RETURN(const auto writer, store.BeginSnapshot());
  for (const std::string& chunk : chunks) RETURN_IF_ERROR(writer->AddChunk(chunk));
  return writer->Commit(position, manifest);
}

absl::StatusOr<Content> ReadAll(Store& store) {
  Content content;
  Blobs manifests;
  RETURN_IF_ERROR(store.ReadSnapshot(CollectIn(manifests), CollectIn(content.chunks)));
  content.manifest = manifests.at(0);
  ASSIGN_OR_RETURN(content.tip, store.ReadLog(0, CollectIn(content.records)));
  return content;
}

}  // namespace mutuals::store
