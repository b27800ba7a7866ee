// Decides which row of a table, if any, is its header. Rows above that one are a title.
#pragma once

#include <optional>

#include "server/base/status.h"
#include "server/edgelist/reader.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

// The header's index in `sample.rows`. A row is the header if it has the names that the user asked
// for, or familiar ones, or if it has words where the rows below have numbers or dates.
absl::StatusOr<std::optional<size_t>> FindHeader(const Sample& sample, const ReadOptions& options);

// Whether a first row that FindHeader passed over could still be a header with unfamiliar names.
// Only the rest of the file can tell: ids tend to come again, and column names do not.
bool MayBeHeader(const Sample& sample);

// The error for a row that could be the header or a pair.
absl::Status UnclearHeader(const SampleRow& row);

}  // namespace mutuals::edgelist
