// Prints what `mutuals evaluate` measured: the mean over its runs, and their spread.
#pragma once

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
// The number, and a bar that is full at `highest`.
std::string WithBar(double value, double highest);
// As in "12.5% more than".
std::string GainOver(double better, double worse);

}  // namespace mutuals::cli
