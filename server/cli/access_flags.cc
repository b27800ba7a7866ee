#include "server/cli/access_flags.h"

#include <fmt/format.h>

#include <vector>

#include "server/base/loopback.h"

namespace mutuals::cli {

using transport::Access;

AccessFlags::AccessFlags(CommandLine& line) {
  sources_.tokens = {{Access::kSuggest, "--suggest-tokens"},
                     {Access::kRead, "--read-tokens"},
                     {Access::kWrite, "--write-tokens"}};
  auto& suggest = sources_.tokens[0];
  auto& read = sources_.tokens[1];
  auto& write = sources_.tokens[2];

  line.Group("Access");
  line.Text("--tls-cert", "FILE", sources_.certificate_file,
            "Serve TLS with this PEM certificate chain");
  line.Text("--tls-key", "FILE", sources_.key_file, "The certificate's PEM private key");
  line.Text("--tls-client-ca", "FILE", sources_.client_ca_file,
            "Require client certificates signed by this CA");
  line.Text("--suggest-token-file", "FILE", suggest.file,
            "Bearer tokens for suggestions, scores and mutuals alone, one a line");
  line.Text("--read-token-file", "FILE", read.file, "Read-only bearer tokens, one a line");
  line.Text("--write-token-file", "FILE", write.file, "Read-write bearer tokens, one a line");
  line.Secret(suggest.list_name, "A,B", suggest.list,
              "Suggest tokens as a list; set it in the environment, where `ps` cannot see it");
  line.Secret(read.list_name, "A,B", read.list, "Likewise, read-only");
  line.Secret(write.list_name, "A,B", write.list, "Likewise, read-write");
  line.Switch("--allow-plaintext", allow_plaintext_,
              "Listen beyond loopback without TLS, as behind a service mesh");
  line.Switch("--allow-unauthenticated", allow_unauthenticated_,
              "Listen beyond loopback with neither tokens nor client certificates");
}

absl::StatusOr<std::unique_ptr<daemon::CredentialFiles>> AccessFlags::Read(
    const transport::Options& options) const {
  const bool tls = !sources_.certificate_file.empty();
  if (tls == sources_.key_file.empty()) return UsageError("--tls-cert and --tls-key go together");
  if (!tls && !sources_.client_ca_file.empty())
    return UsageError("--tls-client-ca needs --tls-cert and --tls-key");

  auto files = daemon::CredentialFiles::Read(sources_);
  if (absl::IsFailedPrecondition(files.status())) return AsUsageError(files.status());
  RETURN_IF_ERROR(files.status());
  const transport::Credentials& credentials = (*files)->credentials();
  RETURN_IF_ERROR(CheckExposure(options.address, credentials));
  if (!options.http_address.empty()) {
    RETURN_IF_ERROR(CheckExposure(options.http_address, credentials));
  }
  return files;
}

absl::Status AccessFlags::CheckExposure(const std::string& address,
                                        const transport::Credentials& credentials) const {
  if (IsLoopback(address)) return absl::OkStatus();
  std::vector<std::string_view> missing;
  if (!credentials.has_tls() && !allow_plaintext_) {
    missing.emplace_back("TLS (--tls-cert and --tls-key, or waive it with --allow-plaintext)");
  }
  if (!credentials.has_tokens() && sources_.client_ca_file.empty() && !allow_unauthenticated_) {
    missing.emplace_back(
        "authentication (--write-token-file, --read-token-file, --suggest-token-file or "
        "--tls-client-ca, or waive it with --allow-unauthenticated)");
  }
  if (missing.empty()) return absl::OkStatus();
  return UsageError("{} is beyond loopback, which needs {}", address, fmt::join(missing, " and "));
}

}  // namespace mutuals::cli
