#include "server/daemon/credential_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "server/base/limits.h"
#include "server/base/read_file.h"

namespace mutuals::daemon {
namespace {

using transport::Access;
using transport::TlsConfig;
using transport::Token;

// A file must stay the same for this long, so that half a token is not taken for a whole one.
constexpr std::chrono::milliseconds kPollInterval{500};
// As `jq -r .token` does if a secret could not be fetched. Anyone could guess these.
constexpr const char* kMissingValues[] = {"null", "undefined", "None", "nil"};

absl::StatusOr<std::vector<Token>> ParseTokens(std::string_view origin, absl::string_view text,
                                               const char* separators, Access access) {
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  std::vector<Token> tokens;
  for (absl::string_view token : absl::StrSplit(text, absl::ByAnyChar(separators))) {
    token = absl::StripAsciiWhitespace(token);
    if (token.empty() || token.front() == '#') continue;
    if (token.size() > limits::kTokenBytes || !std::ranges::all_of(token, absl::ascii_isgraph)) {
      return Error(Code::kInvalidArgument,
                   "{}: token {} must be at most {} ASCII characters, with no spaces", origin,
                   tokens.size() + 1, limits::kTokenBytes);
    }
    if (std::ranges::count(kMissingValues, token) > 0) {
      return Error(Code::kInvalidArgument,
                   "{}: token {} is what a script prints for a missing value", origin,
                   tokens.size() + 1);
    }
    tokens.push_back({{token.data(), token.size()}, access});
  }
  if (tokens.empty()) return Error(Code::kInvalidArgument, "{} holds no token", origin);
  return tokens;
}

const char* NameOf(Access access) {
  return access == Access::kSuggest ? "suggest-only"
         : access == Access::kRead  ? "read-only"
                                    : "read-write";
}

}  // namespace

CredentialFiles::CredentialFiles(const CredentialSources& sources)
    : certificate_(sources.certificate_file, ReadPemFile),
      key_(sources.key_file, ReadPemFile),
      client_ca_(sources.client_ca_file, ReadPemFile) {}

absl::StatusOr<std::unique_ptr<CredentialFiles>> CredentialFiles::Read(
    const CredentialSources& sources) {
  std::unique_ptr<CredentialFiles> self(new CredentialFiles(sources));
  std::shared_ptr<const TlsConfig> tls;
  if (!sources.certificate_file.empty()) {
    ASSIGN_OR_RETURN(transport::TlsPem pem, self->ReadTls());
    ASSIGN_OR_RETURN(tls, TlsConfig::Parse(std::move(pem)));
  }
  for (const auto& [access, list_name, list, file] : sources.tokens) {
    if (!list.empty()) {
      ASSIGN_OR_RETURN(const auto listed, ParseTokens(list_name, list, ",", access));
      self->listed_tokens_.insert(self->listed_tokens_.end(), listed.begin(), listed.end());
    }
    if (file.empty()) continue;
    self->token_files_.push_back({WatchedFile(file, ReadSmallFile), access});
    RETURN_IF_ERROR(ReadTokenFile(self->token_files_.back()));
  }
  ASSIGN_OR_RETURN(const std::vector<Token> tokens, self->MergeTokens());
  for (TokenFile& file : self->token_files_) file.in_force = file.next;
  self->credentials_.emplace(tokens, std::move(tls));
  return self;
}

void CredentialFiles::AddSeries(metrics::Registry& registry) const {
  registry.AddReading("mutuals_credential_reloads_total",
                      "Times that every token file and certificate was read again.",
                      [this] { return reloads_.value(); });
  registry.AddReading("mutuals_credential_reload_failures_total",
                      "Reloads that met a bad file, and kept what it held before.",
                      [this] { return failures_.value(); });
  registry.AddReading(
      "mutuals_credentials_stale",
      "1 while a token file or certificate is bad, so that older ones are in force.",
      [this] { return stale_.load(); });
  if (!credentials_->has_tls()) return;
  registry.AddReading("mutuals_tls_certificate_expiry_timestamp_seconds",
                      "When the certificate that the server presents expires, in Unix time.",
                      [this] { return credentials_->tls()->expiry.time_since_epoch().count(); });
}

void CredentialFiles::Reload(Scope scope) {
  const std::vector<absl::Status> failures = TryReload(scope);
  for (const absl::Status& failure : failures) {
    spdlog::error("cannot reload, so the old credentials stay in force: {}", MessageOf(failure));
  }
  if (failures.empty()) spdlog::info("reloaded the tokens and certificates");
  (failures.empty() ? reloads_ : failures_).Add();
}

void CredentialFiles::Tick() {
  if (Clock::now() < next_poll_) return;
  next_poll_ = Clock::now() + kPollInterval;
  bool changed = false;
  for (WatchedFile* file : files()) changed |= file->Poll();
  // A failure may pass by itself, as a lack of descriptors does. Only its end is reported.
  if (changed || (stale_ && TryReload(Scope::kSettled).empty())) Reload(Scope::kSettled);
}

std::vector<absl::Status> CredentialFiles::TryReload(Scope scope) {
  const auto is_due = [&](const WatchedFile& file) {
    return scope == Scope::kAll || file.is_settled();
  };
  std::vector<absl::Status> failures;
  for (TokenFile& file : token_files_) {
    file.next = file.in_force;
    if (is_due(file.file)) failures.push_back(ReadTokenFile(file));
  }
  failures.push_back(ReloadTokens());
  if (is_due(certificate_) && is_due(key_) && is_due(client_ca_)) failures.push_back(ReloadTls());
  std::erase(failures, absl::OkStatus());
  stale_ = !failures.empty();
  return failures;
}

absl::Status CredentialFiles::ReadTokenFile(TokenFile& token_file) {
  ASSIGN_OR_RETURN(const std::string text, token_file.file.Read());
  ASSIGN_OR_RETURN(token_file.next,
                   ParseTokens(token_file.file.path(), text, "\r\n", token_file.access));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Token>> CredentialFiles::MergeTokens() const {
  std::vector<Token> all = listed_tokens_;
  for (const TokenFile& file : token_files_) {
    all.insert(all.end(), file.next.begin(), file.next.end());
  }
  std::map<std::string_view, Access> rights;
  for (const Token& token : all) {
    const Access first = rights.emplace(token.text, token.access).first->second;
    if (first == token.access) continue;
    return Error(Code::kFailedPrecondition, "a token is listed as both {} and {}",
                 NameOf(std::min(first, token.access)), NameOf(std::max(first, token.access)));
  }
  return all;
}

absl::Status CredentialFiles::ReloadTokens() {
  ASSIGN_OR_RETURN(const std::vector<Token> tokens, MergeTokens());
  credentials_->ReplaceTokens(tokens);
  for (TokenFile& file : token_files_) file.in_force = file.next;
  return absl::OkStatus();
}

absl::StatusOr<transport::TlsPem> CredentialFiles::ReadTls() {
  // All are read whatever fails, so that none still looks changed.
  const absl::StatusOr<std::string> texts[] = {certificate_.Read(), key_.Read(), client_ca_.Read()};
  for (const auto& text : texts) RETURN_IF_ERROR(text.status());
  return transport::TlsPem{*texts[0], *texts[1], *texts[2]};
}

absl::Status CredentialFiles::ReloadTls() {
  if (!credentials_->has_tls()) return absl::OkStatus();
  ASSIGN_OR_RETURN(transport::TlsPem pem, ReadTls());
  if (pem == credentials_->tls()->pem) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::shared_ptr<const TlsConfig> tls, TlsConfig::Parse(std::move(pem)));
  // One that is not valid yet is tried again until it is.
  RETURN_IF_ERROR(Annotate(certificate_.path(), tls->CheckIsValidNow()));
  credentials_->ReplaceTls(std::move(tls));
  return absl::OkStatus();
}

std::vector<WatchedFile*> CredentialFiles::files() {
  std::vector<WatchedFile*> all = {&certificate_, &key_, &client_ca_};
  for (TokenFile& token_file : token_files_) all.push_back(&token_file.file);
  return all;
}

}  // namespace mutuals::daemon
