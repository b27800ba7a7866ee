// Revisions against a model: a log that now and then loses its last records, or just restarts.
#include "server/engine/revision.h"

#include <random>

#include "tests/server/status_matchers.h"

namespace mutuals::engine {
namespace {

using Progress = MinRevision::Progress;

constexpr uint64_t kHistory = 0xabcd'ef01'2345'6789;

Progress Compare(const std::vector<std::string>& revisions, const Epochs& epochs,
                 uint64_t sequence) {
  MinRevision wanted;
  for (const std::string& revision : revisions) EXPECT_OK(wanted.RaiseTo(revision));
  return wanted.Compare(epochs, sequence);
}

TEST(Revision, IsReachedExactlyWhileItsRecordIsInTheLog) {
  std::mt19937 random(1);
  Epochs epochs = {{kHistory}};
  // By sequence.
  std::vector<std::string> log = {Revision{kHistory, 0}.ToString()};
  std::vector<std::string> ever_given = log;
  for (int step = 0; step < 300; ++step) {
    if (random() % 8 == 0) {
      log.resize(log.size() - std::min<size_t>(random() % 12, log.size() - 1));
      while (epochs.back().first_sequence >= log.size()) epochs.pop_back();
      epochs.push_back({NewEpochId(kHistory), log.size()});
    }
    log.push_back(Revision{epochs.back().id, log.size()}.ToString());
    ever_given.push_back(log.back());
    for (const std::string& revision : ever_given) {
      ASSERT_EQ(Compare({revision}, epochs, log.size() - 1) == Progress::kReached,
                std::ranges::count(log, revision) == 1);
    }
    ASSERT_EQ(Compare(log, epochs, log.size() - 1), Progress::kReached);
  }
}

TEST(Revision, TellsWhatMayYetComeFromWhatNeverWill) {
  const Epochs epochs = {{kHistory}, {kHistory + 1, 5}};
  const auto compare = [&](Revision revision) { return Compare({revision.ToString()}, epochs, 7); };
  EXPECT_EQ(compare({kHistory + 1, 8}), Progress::kAhead);
  EXPECT_EQ(compare({kHistory + 2, 8}), Progress::kAhead);
  EXPECT_EQ(compare({kHistory + 2, 7}), Progress::kLost);
  EXPECT_EQ(compare({kHistory, 8}), Progress::kLost);
  EXPECT_EQ(compare({~kHistory, 8}), Progress::kOtherHistory);
}

TEST(Revision, RefusesWhatIsNotOne) {
  for (const char* text : {"1", "-1", "x-1", "1-", "1-2-3", "1--2"}) {
    EXPECT_THAT(MinRevision().RaiseTo(text), Fails(Code::kInvalidArgument, "min_revision")) << text;
  }
}

}  // namespace
}  // namespace mutuals::engine
