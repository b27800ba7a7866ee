// Turns a state into stored chunks and a manifest, and back. storage.proto gives the format.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/loader.h"
#include "server/engine/state_machine.h"

namespace mutuals::engine {

// Passes each chunk to `sink`, and returns the manifest. An error from `sink` stops it.
absl::StatusOr<std::string> EncodeSnapshot(const State& state, const store::BlobSink& sink);

// Writes `state` as the snapshot of `store`. `may_go_on` is asked before each chunk.
absl::Status SaveSnapshot(const State& state, store::Store& store,
                          const std::function<bool()>& may_go_on);

// Takes a manifest, then its chunks in order. Anything missing, extra or altered is DATA_LOSS.
class SnapshotDecoder {
 public:
  absl::Status ReadManifest(std::string_view blob);
  absl::Status ReadChunk(std::string_view blob);
  absl::StatusOr<std::unique_ptr<StateMachine>> Finish() &&;

  // Valid after ReadManifest. Finish heeds any change to it.
  stored::Manifest& manifest() { return manifest_; }

 private:
  // A list whose last part may be yet to come.
  struct OpenList {
    graph::Relation relation;
    graph::Direction direction;
    graph::Node owner;

    bool operator==(const OpenList&) const = default;
  };

  bool AddNodes(const stored::Nodes& nodes);
  bool AddLists(const stored::Lists& lists);
  bool AddLabels(const stored::Labels& labels);
  bool CloseList();

  stored::Manifest manifest_;
  stored::Chunk chunk_;
  std::optional<graph::Loader> loader_;
  std::optional<OpenList> open_;
  std::vector<graph::Node> members_;
  uint64_t chunk_count_ = 0;
  uint32_t crc_ = 0;
};

}  // namespace mutuals::engine
