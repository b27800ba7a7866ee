// The flags that say where a graph is kept, shared by `serve` and `restore`.
#pragma once

#include <memory>
#include <string>

#include "server/cli/command_line.h"
#include "server/store/store.h"

namespace mutuals::cli {

class StoreFlags {
 public:
  enum class InMemory { kOffered, kNotOffered };

  StoreFlags(CommandLine& line, InMemory in_memory);

  // Null for --in-memory. A flag among the arguments overrides any of the three in the environment.
  absl::StatusOr<std::unique_ptr<store::Store>> Open();

 private:
  CommandLine& line_;
  std::string data_dir_ = "./mutuals-data";
  std::string postgres_;
  bool in_memory_ = false;
};

}  // namespace mutuals::cli
