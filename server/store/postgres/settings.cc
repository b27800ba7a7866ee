#include "server/store/postgres/settings.h"

#include <libpq-fe.h>

#include <memory>
#include <string_view>

namespace mutuals::store::postgres {
namespace {

// A password with a bare '@' or '/' often still parses, with its pieces taken for the host, the
// port or the database. Errors in connecting quote those.
bool MayBePartOfPassword(std::string_view url, std::string_view keyword, std::string_view value) {
  if (keyword == "port") return value.find_first_not_of("0123456789, ") != std::string_view::npos;
  if (keyword != "host" && keyword != "dbname") return false;
  const bool is_uri = url.starts_with("postgres://") || url.starts_with("postgresql://");
  const size_t at_sign = value.find('@');
  return is_uri && at_sign != std::string_view::npos &&
         url.find(value.substr(0, at_sign + 1)) != std::string_view::npos;
}

}  // namespace

absl::Status CheckUrl(const std::string& url) {
  // libpq's own explanation quotes the text, so it is not asked for.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  bool well_formed = options != nullptr;
  for (const PQconninfoOption* option = options.get(); well_formed && option->keyword; ++option) {
    well_formed = !option->val || !MayBePartOfPassword(url, option->keyword, option->val);
  }
  if (well_formed) return absl::OkStatus();
  return Error(Code::kInvalidArgument,
               "the PostgreSQL URL is malformed; write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
               "with punctuation in the password percent-encoded");
}

}  // namespace mutuals::store::postgres
