// `mutuals import --replace`: finds the changes that make one kind of data equal to a file.
#pragma once

#include "server/transfer/import.h"

namespace mutuals::transfer {

// Like PrepareImport, but the requests hold only the differences, removals among them. Labels are
// replaced only for the keys that the file has. Unless `allow_shrink`, removals are withheld as in
// Difference::GuardAgainstShrinking.
absl::StatusOr<PreparedImport> PrepareReplacement(const client::Client& client,
                                                  const ImportFile& file, bool allow_shrink,
                                                  ProgressFn progress);

}  // namespace mutuals::transfer
