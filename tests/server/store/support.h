// What the store tests share: temporary directories, and a store's whole content.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/store.h"
#include "tests/server/status_matchers.h"

namespace mutuals::store {

using Blobs = std::vector<std::string>;

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, std::string_view bytes);

// A place in the history that the tests use. The high bits check that stores keep all 64.
Position At(uint64_t sequence);

BlobSink CollectIn(Blobs& blobs);

absl::Status Create(Store& store, const Position& position);

// Appends `blob` at the tip, wherever that is.
absl::Status Append(Store& store, std::string blob);

absl::Status WriteSnapshot(Store& store, const Position& position, std::string_view manifest = "",
                           const Blobs& chunks = {});

struct Content {
  std::string manifest;
  Blobs chunks;
  Blobs records;
  Position tip;

  bool operator==(const Content&) const = default;
};

absl::StatusOr<Content> ReadAll(Store& store);

}  // namespace mutuals::store
