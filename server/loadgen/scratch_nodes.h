// Nodes that exist for one benchmark only, so that its writes touch nothing of the user's. Their
// ids share a random prefix, they have edges only with each other, and they are suggested to
// nobody.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "server/client/client.h"
#include "server/loadgen/driver.h"

namespace mutuals::loadgen {

class ScratchNodes {
 public:
  ScratchNodes();

  // Not itself the id of any node.
  const std::string& prefix() const { return prefix_; }
  const std::vector<std::string>& ids() const { return ids_; }

  // As loadgen::Drive, for a mix that writes to these nodes. It erases them afterwards.
  absl::StatusOr<Results> DriveAndDelete(const client::Client& client, const Mix& mix,
                                         const Pace& pace, const std::atomic<bool>& stop) const;

 private:
  // Keeps them out of pages filled with popular nodes.
  absl::Status Hide(const client::Client& client) const;
  // Tries again for a while if the server is overloaded or away.
  absl::Status Delete(const client::Client& client) const;

  std::string prefix_;
  std::vector<std::string> ids_;
};

}  // namespace mutuals::loadgen
