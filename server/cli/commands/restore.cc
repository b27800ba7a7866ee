#include <fmt/format.h>

#include "server/cli/commands/commands.h"
#include "server/cli/output.h"
#include "server/cli/store_flags.h"
#include "server/engine/backup.h"

namespace mutuals::cli {

absl::Status Restore(CommandLine& line) {
  std::string path;
  line.Positional("FILE", path, "A file written by `mutuals backup`");
  StoreFlags store_flags(line, StoreFlags::InMemory::kNotOffered);
  line.Footer(
      "The store must be new, with no server on it yet. The graph begins a new history, so\n"
      "revisions from before do not carry over; feed positions do. Until a restore has\n"
      "succeeded, `mutuals serve` refuses the store.");
  RETURN_IF_ERROR(line.Parse());

  ASSIGN_OR_RETURN(const auto store, store_flags.Open());
  ASSIGN_OR_RETURN(const auto state, engine::RestoreBackup(path, *store));
  const graph::Counts& counts = state->view->counts();
  fmt::print("Restored {} and {} into {}, at revision {}.\n", Counted(counts.nodes, "node"),
             Counted(counts.of(graph::Relation::kEdge), "edge"), OneLine(store->location()),
             state->revision);
  if (state->view->kind() == graph::Kind::kFollows) fmt::print("Serve it with --follows.\n");
  return absl::OkStatus();
}

}  // namespace mutuals::cli
