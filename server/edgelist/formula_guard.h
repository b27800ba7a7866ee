// Keeps ids from running as formulas in a spreadsheet, reversibly.
//
// A guard is an apostrophe before text that would open a formula. Text that already begins with
// apostrophes before such an opening gets one more, so removing exactly one always restores it. A
// spreadsheet that expects semicolons or tabs starts cells inside our quoted ones, so the text
// after each of those, and after a line break, is guarded too. Plain numbers, such as -5, need no
// guard.
#pragma once

#include <string>
#include <string_view>

namespace mutuals::edgelist {

std::string AddFormulaGuards(std::string_view id);

// The inverse. The result is `cell` itself, or lives in `storage`.
std::string_view RemoveFormulaGuards(std::string_view cell, std::string& storage);

}  // namespace mutuals::edgelist
