// Whatever the ids hold, what is written reads back the same and runs no formula.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <random>

#include "server/base/limits.h"
#include "server/edgelist/cells.h"
#include "tests/server/edgelist/in_memory.h"

namespace mutuals::edgelist {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPieces[] = {
    "#", "%",   "\"", "'", " ",    "\t",     "\n",     "\r",     "\0"sv,    ",",       ";",
    "|", "=",   "+",  "-", "@",    "＝",     "\\",     "{",      "[",       "// ",     "```",
    "1", "1.0", "a",  "é", "\x1b", "\uFEFF", "source", "target", "blocker", "blocked", "NULL"};

Pairs RandomPairs(std::mt19937& random) {
  const auto random_id = [&] {
    std::string id;
    for (size_t pieces = 1 + random() % 4; pieces > 0; --pieces) {
      id += kPieces[random() % std::size(kPieces)];
    }
    return id;
  };
  Pairs pairs(random() % 6);
  for (auto& [source, target] : pairs) {
    while (source == target) source = random_id(), target = random_id();
  }
  return pairs;
}

void ExpectRoundTrip(const Pairs& pairs, Relation relation = Relation::kEdge) {
  for (const Format format : {Format::kCsv, Format::kJsonLines}) {
    const std::string file = Write(pairs, format, relation);
    const absl::StatusOr<Contents> read = Read(file, {.relation = relation});
    ASSERT_TRUE(read.ok()) << read.status() << '\n' << file;
    ASSERT_EQ(read->pairs, pairs) << file;
  }
}

TEST(RoundTrip, RandomIds) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3'000 && !HasFailure(); ++trial) {
    ExpectRoundTrip(RandomPairs(random), static_cast<Relation>(trial % 3));
  }
}

TEST(RoundTrip, PairThatLooksLikeTheHeader) { ExpectRoundTrip({{"source", "target"}}); }

TEST(RoundTrip, GuardsDoNotCountTowardsTheLimit) {
  ExpectRoundTrip({{std::string(limits::kIdBytes, '='), std::string(limits::kIdBytes, '\t')}});
}

TEST(Csv, GuardsFormulasAndLeavesNumbers) {
  EXPECT_EQ(Write({{"=1+1", "@ana"}, {"-5", "+1.5"}, {"007", "'t Hart"}}, Format::kCsv),
            "source,\"target\"\n\"'=1+1\",\"'@ana\"\n-5,+1.5\n007,\"'t Hart\"\n");
}

// Models a spreadsheet that starts a cell after any semicolon, tab or line break.
TEST(Csv, NoCellOpensAFormula) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 10'000; ++trial) {
    for (const auto& [id, unused] : RandomPairs(random)) {
      std::string written;
      AppendCsvCell(id, written);
      if (written == id && IsPlainNumber(id)) continue;
      for (const absl::string_view cell : absl::StrSplit(written, absl::ByAnyChar(";\t\r\n"))) {
        const size_t first = cell.find_first_not_of("\" ");
        ASSERT_TRUE(first == cell.npos || "=+-@"sv.find(cell[first]) == cell.npos) << written;
      }
    }
  }
}

TEST(JsonLines, IsVerbatim) {
  EXPECT_EQ(Write({{"=1+1", "7"}}, Format::kJsonLines), "{\"source\":\"=1+1\",\"target\":\"7\"}\n");
}

}  // namespace
}  // namespace mutuals::edgelist
