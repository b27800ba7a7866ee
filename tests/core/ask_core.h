// Puts the model's questions to the real core.
#pragma once

#include <string>
#include <vector>

#include "core/rank/explain.h"
#include "core/rank/suggest.h"
#include "tests/core/model.h"

namespace mutuals::test {

// With a `model`, it uses the learned scorer.
std::vector<Answer> Suggest(const graph::View& view, const Request& request, rank::Plan plan = {},
                            const rank::Model* model = nullptr, rank::Meter meter = {});
rank::Explanation Explain(const graph::View& view, const Request& request,
                          const std::string& target);

}  // namespace mutuals::test
