#include "server/engine/backup.h"

#include <endian.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

#include "server/base/random_id.h"
#include "server/engine/snapshot.h"

namespace mutuals::engine {
namespace {

constexpr std::string_view kMagic = "Mutuals backup\n";
// Far above any real blob. It keeps a damaged length from asking for gigabytes.
constexpr uint32_t kMaxFrameBytes = 64 << 20;

struct Frame {
  uint64_t offset;
  uint32_t size;
};

std::string Framed(std::string_view blob) {
  const uint32_t size = htole32(blob.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(blob);
}

std::string ReadFrame(std::istream& file, Frame frame) {
  std::string bytes(frame.size, '\0');
  file.seekg(frame.offset).read(bytes.data(), frame.size);
  return bytes;
}

absl::StatusOr<std::vector<Frame>> FindFrames(std::istream& file, uint64_t file_size) {
  if (ReadFrame(file, {0, kMagic.size()}) != kMagic) {
    return Error(Code::kInvalidArgument, "not a file written by `mutuals backup`");
  }
  std::vector<Frame> frames;
  uint64_t offset = kMagic.size();
  for (uint32_t size = 0; file.seekg(offset).read(reinterpret_cast<char*>(&size), sizeof(size));) {
    frames.push_back({offset + sizeof(size), std::min(le32toh(size), kMaxFrameBytes)});
    offset = frames.back().offset + frames.back().size;
  }
  file.clear();
  if (frames.empty() || offset != file_size) {
    return Error(Code::kDataLoss, "the backup is cut short or damaged");
  }
  return frames;
}

// At the start of a new history.
absl::StatusOr<std::unique_ptr<StateMachine>> LoadBackup(const std::string& path) {
  std::error_code error;
  const uint64_t file_size = std::filesystem::file_size(path, error);
  std::ifstream file;
  if (!error) file.open(path, std::ios::binary);
  if (!file.is_open()) return absl::ErrnoToStatus(error ? error.value() : errno, "cannot read it");

  ASSIGN_OR_RETURN(const std::vector<Frame> frames, FindFrames(file, file_size));
  SnapshotDecoder decoder;
  RETURN_IF_ERROR(decoder.ReadManifest(ReadFrame(file, frames.back())));
  // A file cut between two frames ends in a chunk, which decodes as an empty manifest or not at
  // all.
  if (decoder.manifest().position().history() == 0) {
    return Error(Code::kDataLoss, "the backup is cut short");
  }
  for (const Frame frame : std::span(frames).first(frames.size() - 1)) {
    RETURN_IF_ERROR(decoder.ReadChunk(ReadFrame(file, frame)));
  }
  // No store runs as this instance, so the first write will begin an epoch.
  BeginHistory(StartOfNewHistory(), RandomId(), decoder.manifest());
  return std::move(decoder).Finish();
}

}  // namespace

absl::Status WriteBackup(const State& state, const store::BlobSink& sink) {
  RETURN_IF_ERROR(sink(kMagic));
  ASSIGN_OR_RETURN(const std::string manifest, EncodeSnapshot(state, [&](std::string_view blob) {
                     return sink(Framed(blob));
                   }));
  return sink(Framed(manifest));
}

absl::StatusOr<StatePtr> RestoreBackup(const std::string& path, store::Store& store) {
  RETURN_IF_ERROR(store.AwaitRestore());
  const auto machine = LoadBackup(path);
  RETURN_IF_ERROR(Annotate(path, machine.status()));
  StatePtr state = (*machine)->Publish();
  RETURN_IF_ERROR(SaveSnapshot(*state, store, [] { return true; }));
  return state;
}

}  // namespace mutuals::engine
