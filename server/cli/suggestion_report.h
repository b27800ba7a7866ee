// Suggestions in words, for `suggest` and `explain`.
#pragma once

#include <string>
#include <string_view>

#include "mutuals/v1/mutuals.pb.h"

namespace mutuals::cli {

// "12 mutual friends: ana, bo, …", or "followed by 12 accounts that cy follows: ana, bo, …".
// Any groups come after: "; 1 shared group: cornell".
std::string WhySuggested(const v1::Suggestion& suggestion, const v1::SuggestFriendsRequest& request,
                         v1::GraphKind kind);

// "snoozed", "not suggestible".
std::string NameOf(v1::Reason reason);
// What the reason means, said of the target.
std::string_view MeaningOf(v1::Reason reason);

}  // namespace mutuals::cli
