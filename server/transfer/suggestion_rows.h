// Suggestions as text: in CSV a row for each suggestion, in JSON Lines a line for each viewer.
#pragma once

#include <string>
#include <string_view>

#include "mutuals/v1/mutuals.pb.h"
#include "server/edgelist/writer.h"

namespace mutuals::transfer {

struct SuggestionRows {
  std::string Header() const;
  void Append(std::string_view viewer, const v1::SuggestFriendsResponse& response,
              std::string& out) const;

  edgelist::Format format;
  bool with_groups;  // Whether each suggestion lists its shared groups.
};

}  // namespace mutuals::transfer
