#include "server/pq/url.h"

#include <libpq-fe.h>

#include <memory>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

namespace mutuals::pq {
namespace {

// A password with a bare '@' or '/' often still parses, with its pieces taken for the host, the
// port or the database. So does one after the wrong separator. Errors in connecting quote those.
bool MayBePartOfPassword(std::string_view url, std::string_view keyword, std::string_view value) {
  if (keyword.ends_with("password")) return false;
  if (absl::StrContains(absl::AsciiStrToLower(std::string(value)), "password=")) return true;
  if (keyword == "port") return value.find_first_not_of("0123456789, ") != std::string_view::npos;
  if (keyword != "host" && keyword != "dbname") return false;
  const bool is_uri = url.starts_with("postgres://") || url.starts_with("postgresql://");
  const size_t at_sign = value.find('@');
  return is_uri && at_sign != std::string_view::npos &&
         url.find(value.substr(0, at_sign + 1)) != std::string_view::npos;
}

// libpq reads these only once it is connecting, when a mistake looks like an outage.
bool TakesInteger(std::string_view keyword) {
  return keyword.starts_with("keepalives") || keyword.ends_with("_timeout");
}

// libpq judges the other options before the port, and with port 0 goes no further.
absl::Status CheckOptions(const std::string& url) {
  const char* const keywords[] = {"dbname", "port", nullptr};
  const char* const values[] = {url.c_str(), "0", nullptr};
  if (PQpingParams(keywords, values, /*expand_dbname=*/1) != PQPING_NO_ATTEMPT)
    return absl::OkStatus();
  const std::unique_ptr<PGconn, decltype(&PQfinish)> refused(
      PQconnectStartParams(keywords, values, /*expand_dbname=*/1), PQfinish);
  return Error(Code::kInvalidArgument, "the PostgreSQL URL has an invalid option: {}",
               std::string(absl::StripAsciiWhitespace(PQerrorMessage(refused.get()))));
}

}  // namespace

absl::Status CheckUrl(const std::string& url) {
  // libpq's own explanation quotes the text, so it is not asked for.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  bool well_formed = options != nullptr;
  for (const PQconninfoOption* option = options.get(); well_formed && option->keyword; ++option) {
    if (!option->val) continue;
    well_formed = !MayBePartOfPassword(url, option->keyword, option->val);
    if (int number = 0; TakesInteger(option->keyword) && !absl::SimpleAtoi(option->val, &number)) {
      return Error(Code::kInvalidArgument,
                   "the PostgreSQL URL has an invalid option: {} must be a whole number",
                   option->keyword);
    }
  }
  if (well_formed) return CheckOptions(url);
  return Error(Code::kInvalidArgument,
               "the PostgreSQL URL is malformed; write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
               "with punctuation in the password percent-encoded, and no parameter that libpq does "
               "not know");
}

}  // namespace mutuals::pq
