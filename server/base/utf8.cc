#include "server/base/utf8.h"

#include <simdjson.h>

namespace mutuals {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text); }

}  // namespace mutuals
