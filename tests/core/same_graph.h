// Compares what the real core holds with the model.
#pragma once

#include <span>

#include "core/graph/view.h"
#include "tests/core/model.h"

namespace mutuals::test {

// Fails the test unless `view` holds exactly what `model` does.
void ExpectSameGraph(const graph::View& view, const Model& model);

// Fails the test unless `history` is that of edges at `times`, to within rounding, as of `now`.
void ExpectSameHistory(const graph::EdgeHistory& history, std::span<const graph::Second> times,
                       graph::Second now);

}  // namespace mutuals::test
