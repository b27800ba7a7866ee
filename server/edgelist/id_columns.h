// Chooses a table's two id columns when neither the user nor familiar names have done so.
#pragma once

#include "server/base/status.h"
#include "server/edgelist/column_names.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

// Under an unfamiliar header: two columns that are named alike, or the only two that are not
// plainly something else.
absl::StatusOr<IdColumns> InferIdColumns(const Names& names, SampleRows body);

// With no header: the first two columns, unless the values suggest otherwise. `body` is not empty.
absl::StatusOr<IdColumns> InferIdColumns(SampleRows body, char delimiter);

}  // namespace mutuals::edgelist
