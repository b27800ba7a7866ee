// What the preflight finds wrong with a database, and what mends it.
#pragma once

#include <string>
#include <vector>

namespace mutuals::sync {

struct Problem {
  enum class Severity {
    kWarning,
    // It stops a start. If it comes up later it is a warning, since stopping would not help.
    kRefusesStart,
    // The graph could be wrong.
    kFatal,
  };
  // Where in the setup script its fix goes.
  enum class Step {
    kNone,  // It needs a person's judgement.
    kInTransaction,
    kAfterTransaction,
  };

  std::string Describe() const { return cause + ". To fix it: " + fix; }

  Severity severity = Severity::kFatal;
  std::string cause;
  // SQL, or with kNone perhaps advice.
  std::string fix;
  Step step = Step::kNone;
  // SQL, if the teardown script has anything to do.
  std::string undo;
};

using Problems = std::vector<Problem>;

}  // namespace mutuals::sync
