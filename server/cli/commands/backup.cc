#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"
#include "server/transfer/replacement_file.h"

namespace mutuals::cli {

absl::Status Backup(CommandLine& line) {
  std::string path;
  line.Positional("FILE", path, "Where to write; only you will be able to read it");
  line.Footer(
      "The backup holds one revision, and the server goes on serving meanwhile. FILE is replaced\n"
      "only once the whole backup is on disk. `mutuals restore` reads it.");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));

  ASSIGN_OR_RETURN(const auto file, transfer::ReplacementFile::Create(path));
  uint64_t bytes = 0;
  std::string revision;
  RETURN_IF_ERROR(client.Read(&client::Stub::Backup, {}, [&](const v1::BackupResponse& part) {
    bytes += part.data().size();
    revision = part.revision();
    return file->Append(part.data());
  }));
  RETURN_IF_ERROR(file->Commit());
  fmt::print("Saved revision {} to {} ({})\n", Printable(revision), Printable(path),
             Counted(bytes, "byte"));
  return absl::OkStatus();
}

}  // namespace mutuals::cli
