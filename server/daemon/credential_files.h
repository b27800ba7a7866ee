// Reads a server's tokens and certificates, and reads them again when their files change.
//
// A file that has turned bad keeps what it last held, and holds up no other file: a broken
// certificate must not delay revoking a token. The certificate, key and client CA count as one.
//
// Threading: one thread owns it.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/base/caller.h"
#include "server/daemon/watched_file.h"
#include "server/metrics/registry.h"
#include "server/transport/credentials.h"

namespace mutuals::daemon {

// Any of the strings may be empty.
struct CredentialSources {
  struct Tokens {
    transport::Access access;
    // For errors in `list`.
    std::string list_name;
    // Separated by commas.
    std::string list;
    std::string file;
  };

  std::vector<Tokens> tokens;
  std::string certificate_file;
  std::string key_file;
  std::string client_ca_file;
};

class CredentialFiles {
 public:
  // FAILED_PRECONDITION means that two sources give one token different rights.
  static absl::StatusOr<std::unique_ptr<CredentialFiles>> Read(const CredentialSources& sources);

  const transport::Credentials& credentials() const { return *credentials_; }
  void AddSeries(metrics::Registry& registry) const;

  void Reload() { Reload(Scope::kAll); }
  // Reloads once a change to the files has settled. Call it many times a second.
  void Tick();

 private:
  enum class Scope { kAll, kSettled };

  struct TokenFile {
    WatchedFile file;
    transport::Access access;
    std::vector<transport::Token> in_force;
    // What a reload is about to put in force.
    std::vector<transport::Token> next;
  };

  explicit CredentialFiles(const CredentialSources& sources);

  static absl::Status ReadTokenFile(TokenFile& token_file);
  absl::StatusOr<std::vector<transport::Token>> MergeTokens() const;
  absl::StatusOr<transport::TlsPem> ReadTls();
  absl::Status ReloadTokens();
  absl::Status ReloadTls();
  void Reload(Scope scope);
  std::vector<absl::Status> TryReload(Scope scope);
  std::vector<WatchedFile*> files();

  std::vector<transport::Token> listed_tokens_;
  std::vector<TokenFile> token_files_;
  WatchedFile certificate_;
  WatchedFile key_;
  WatchedFile client_ca_;
  std::optional<transport::Credentials> credentials_;

  Clock::time_point next_poll_;
  metrics::Counter reloads_;
  metrics::Counter failures_;
  std::atomic<bool> stale_ = false;
};

}  // namespace mutuals::daemon
