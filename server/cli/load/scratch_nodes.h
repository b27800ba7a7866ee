// Nodes that exist for one benchmark only, so that its writes touch nothing of the user's. Their
// ids share a random prefix, they have edges only with each other, and they are suggested to
// nobody.
#pragma once

#include <string>
#include <vector>

#include "server/cli/client.h"

namespace mutuals::cli::load {

class ScratchNodes {
 public:
  ScratchNodes();

  // Not itself the id of any node.
  const std::string& prefix() const { return prefix_; }
  const std::vector<std::string>& ids() const { return ids_; }

  // Keeps them out of pages filled with popular nodes. Call it before giving them edges.
  absl::Status Hide(const Client& client) const;
  // Erases every trace, trying again for a while if the server is overloaded or away.
  absl::Status Delete(const Client& client) const;

 private:
  std::string prefix_;
  std::vector<std::string> ids_;
};

}  // namespace mutuals::cli::load
