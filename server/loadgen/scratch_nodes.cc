#include "server/loadgen/scratch_nodes.h"

#include <chrono>
#include <random>
#include <thread>

namespace mutuals::loadgen {
namespace {

// Half a million pairs, so a random edge among them is nearly always new.
constexpr int kNodeCount = 1'000;
constexpr std::chrono::seconds kDeletePatience(30);
constexpr std::chrono::milliseconds kDeletePause(200);

}  // namespace

ScratchNodes::ScratchNodes() {
  std::random_device random;
  prefix_ = fmt::format("mutuals-bench-{:08x}{:08x}-", random(), random());
  for (int i = 0; i < kNodeCount; ++i) ids_.push_back(fmt::format("{}{}", prefix_, i));
}

absl::StatusOr<Results> ScratchNodes::DriveAndDelete(const client::Client& client, const Mix& mix,
                                                     const Pace& pace,
                                                     const std::atomic<bool>& stop) const {
  const absl::Status hidden = Hide(client);
  // Only these two leave it open whether the write was applied.
  if (!hidden.ok() && !absl::IsDeadlineExceeded(hidden) && !absl::IsUnavailable(hidden)) {
    return hidden;
  }
  auto results = hidden.ok() ? Drive(client, mix, pace, stop) : hidden;
  RETURN_IF_ERROR(Delete(client));
  return results;
}

absl::Status ScratchNodes::Hide(const client::Client& client) const {
  v1::WriteRequest request;
  for (const std::string& id : ids_) {
    v1::Visibility& visibility = *request.add_changes()->mutable_set_visibility();
    visibility.set_node(id);
    visibility.set_suggestible(false);
  }
  return client.Call(&client::Stub::Write, request).status();
}

absl::Status ScratchNodes::Delete(const client::Client& client) const {
  v1::WriteRequest request;
  for (const std::string& id : ids_) request.add_changes()->set_delete_node(id);
  const auto give_up = std::chrono::steady_clock::now() + kDeletePatience;
  while (true) {
    const absl::Status status = client.Call(&client::Stub::Write, request).status();
    const bool may_pass = absl::IsUnavailable(status) || absl::IsResourceExhausted(status) ||
                          absl::IsDeadlineExceeded(status);
    if (!may_pass || std::chrono::steady_clock::now() > give_up) {
      return Annotate(fmt::format("could not delete the benchmark's nodes, {0}0 to {0}{1}", prefix_,
                                  kNodeCount - 1),
                      status);
    }
    std::this_thread::sleep_for(kDeletePause);
  }
}

}  // namespace mutuals::loadgen
