// The check that Protobuf makes of every string, for text that has not passed through it.
#pragma once

#include <string_view>

namespace mutuals {

bool IsUtf8(std::string_view text);

}  // namespace mutuals
