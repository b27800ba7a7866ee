// Suggestions as text: in CSV a row for each suggestion, in JSON Lines a line for each viewer.
#pragma once

#include <string>
#include <string_view>

#include "mutuals/v1/mutuals.pb.h"
#include "server/edgelist/writer.h"

namespace mutuals::transfer {

std::string_view SuggestionHeader(edgelist::Format format);

void AppendSuggestions(edgelist::Format format, std::string_view viewer,
                       const v1::SuggestFriendsResponse& response, std::string& out);

}  // namespace mutuals::transfer
