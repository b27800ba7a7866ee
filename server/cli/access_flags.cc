#include "server/cli/access_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "server/base/limits.h"
#include "server/base/loopback.h"
#include "server/base/read_file.h"

namespace mutuals::cli {
namespace {

absl::Status AddTokens(std::string_view origin, absl::string_view text, const char* separators,
                       std::vector<std::string>& tokens) {
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  const size_t before = tokens.size();
  for (absl::string_view token : absl::StrSplit(text, absl::ByAnyChar(separators))) {
    token = absl::StripAsciiWhitespace(token);
    if (token.empty() || token.front() == '#') continue;
    if (token.size() > limits::kTokenBytes || !std::ranges::all_of(token, absl::ascii_isgraph)) {
      return Error(Code::kInvalidArgument,
                   "{}: token {} must be at most {} ASCII characters, with no spaces", origin,
                   tokens.size() - before + 1, limits::kTokenBytes);
    }
    tokens.emplace_back(token);
  }
  if (tokens.size() > before) return absl::OkStatus();
  return Error(Code::kInvalidArgument, "{} holds no token", origin);
}

absl::StatusOr<std::vector<std::string>> ReadTokens(std::string_view flag, const std::string& list,
                                                    const std::string& path) {
  std::vector<std::string> tokens;
  if (!list.empty()) RETURN_IF_ERROR(AddTokens(flag, list, ",", tokens));
  if (path.empty()) return tokens;
  ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  RETURN_IF_ERROR(AddTokens(path, text, "\r\n", tokens));
  return tokens;
}

}  // namespace

AccessFlags::AccessFlags(CommandLine& line) {
  line.Group("Access");
  line.Text("--tls-cert", "FILE", certificate_file_, "Serve TLS with this PEM certificate chain");
  line.Text("--tls-key", "FILE", key_file_, "The certificate's PEM private key");
  line.Text("--tls-client-ca", "FILE", client_ca_file_,
            "Require client certificates signed by this CA");
  line.Text("--read-token-file", "FILE", read_token_file_, "Read-only bearer tokens, one a line");
  line.Text("--write-token-file", "FILE", write_token_file_,
            "Read-write bearer tokens, one a line");
  line.Secret("--read-tokens", "A,B", read_tokens_,
              "The same as a list; set it in the environment, where `ps` cannot see it");
  line.Secret("--write-tokens", "A,B", write_tokens_, "Likewise, read-write");
  line.Switch("--allow-plaintext", allow_plaintext_,
              "Listen beyond loopback without TLS, as behind a service mesh");
  line.Switch("--allow-unauthenticated", allow_unauthenticated_,
              "Listen beyond loopback with neither tokens nor client certificates");
}

absl::Status AccessFlags::ApplyTo(transport::Options& options) const {
  const bool tls = !certificate_file_.empty();
  if (tls == key_file_.empty()) return UsageError("--tls-cert and --tls-key go together");
  if (!tls && !client_ca_file_.empty())
    return UsageError("--tls-client-ca needs --tls-cert and --tls-key");
  ASSIGN_OR_RETURN(options.certificate, ReadPemFile(certificate_file_));
  ASSIGN_OR_RETURN(options.private_key, ReadPemFile(key_file_));
  ASSIGN_OR_RETURN(options.client_ca, ReadPemFile(client_ca_file_));
  ASSIGN_OR_RETURN(options.read_tokens,
                   ReadTokens("--read-tokens", read_tokens_, read_token_file_));
  ASSIGN_OR_RETURN(options.write_tokens,
                   ReadTokens("--write-tokens", write_tokens_, write_token_file_));
  if (std::ranges::find_first_of(options.read_tokens, options.write_tokens) !=
      options.read_tokens.end()) {
    return UsageError("a token is listed as both read-only and read-write");
  }
  if (IsLoopback(options.address)) return absl::OkStatus();

  const bool authenticated =
      !options.client_ca.empty() || !options.read_tokens.empty() || !options.write_tokens.empty();
  std::vector<std::string_view> missing;
  if (!tls && !allow_plaintext_) {
    missing.emplace_back("TLS (--tls-cert and --tls-key, or waive it with --allow-plaintext)");
  }
  if (!authenticated && !allow_unauthenticated_) {
    missing.emplace_back(
        "authentication (--write-token-file, --read-token-file or --tls-client-ca, or waive it "
        "with --allow-unauthenticated)");
  }
  if (missing.empty()) return absl::OkStatus();
  return UsageError("{} is beyond loopback, which needs {}", options.address,
                    fmt::join(missing, " and "));
}

}  // namespace mutuals::cli
