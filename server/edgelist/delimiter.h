// Finds a table's delimiter by splitting its first rows at each candidate and comparing the
// results.
#pragma once

#include <string>

#include "server/base/status.h"
#include "server/edgelist/lines.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

// The sample under the delimiter that fits, or an error if two fit equally well.
absl::StatusOr<Sample> SampleWithBestDelimiter(const Lines& lines, bool has_comments);

// Such as "commas".
std::string DelimiterName(char delimiter);

}  // namespace mutuals::edgelist
