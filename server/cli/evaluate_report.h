// Prints what `mutuals evaluate` measured: the mean over its runs, and their spread.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/evaluate/trial.h"

namespace mutuals::cli {

struct Evaluation {
  const evaluate::EdgeList& list;
  // At least one.
  std::span<const evaluate::Trial> trials;
  uint32_t k;
};

void PrintAsText(const Evaluation& evaluation);
void PrintAsJson(const Evaluation& evaluation);

// `mutuals tune` shares these.

// As --scorer takes it.
std::string FlagNameOf(rank::Scorer scorer);
// As in "3-9", "0" and "100+".
std::string RangeName(uint32_t first, std::optional<uint32_t> last);
// The number, and a bar that is full at `highest`.
std::string WithBar(double value, double highest);
// As in "12.5% more than".
std::string GainOver(double better, double worse);

}  // namespace mutuals::cli
