#include "server/cli/store_flags.h"

#include <algorithm>
#include <array>

#include "server/store/open.h"

namespace mutuals::cli {

StoreFlags::StoreFlags(CommandLine& line, InMemory in_memory) : line_(line) {
  line.Group("Storage (choose one)");
  line.Text("--data-dir", "DIR", data_dir_, "Keep the graph in this directory");
  line.Secret("--postgres", "URL", postgres_,
              "Keep it in PostgreSQL, shared by any number of replicas");
  if (in_memory == InMemory::kOffered) {
    line.Switch("--in-memory", in_memory_, "Keep nothing: the graph is lost when the server stops");
  }
}

absl::StatusOr<std::unique_ptr<store::Store>> StoreFlags::Open() {
  using Source = CommandLine::Source;
  const Source directory = line_.SourceOf("--data-dir");
  const Source postgres = line_.SourceOf("--postgres");
  const Source memory = in_memory_ ? line_.SourceOf("--in-memory") : Source::kDefault;
  const Source chosen = std::max({directory, postgres, memory});
  if (chosen != Source::kDefault &&
      std::ranges::count(std::array{directory, postgres, memory}, chosen) > 1) {
    return UsageError("choose only one of --data-dir, --postgres and --in-memory");
  }
  if (directory == chosen) return store::OpenSqlite(data_dir_);
  if (postgres == chosen) return store::OpenPostgres(postgres_);
  return nullptr;
}

}  // namespace mutuals::cli
