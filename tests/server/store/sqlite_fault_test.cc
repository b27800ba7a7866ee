// Crashes and disk errors, at every system call of a store's life.
#include <cerrno>
#include <deque>

#include "server/store/open.h"
#include "tests/server/store/disk_hook.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

using testing::ElementsAre;

const std::string kOld = "trimmed" + std::string(5'000, 'o');
const std::string kNew(5'000, 'n');

struct Step {
  std::function<absl::Status(Store&)> action;
  Content result;
};

const Step kLife[] = {
    {[](Store& store) { return WriteSnapshot(store, At(0), "trimmed", {kOld}); },
     {"trimmed", {kOld}, {}, At(0)}},
    {[](Store& store) { return Append(store, kOld); }, {"trimmed", {kOld}, {kOld}, At(1)}},
    {[](Store& store) { return Append(store, kNew); }, {"trimmed", {kOld}, {kOld, kNew}, At(2)}},
    {[](Store& store) {
       return WriteSnapshot(store, At(1), "second", {kNew, "x"});
     },
     {"second", {kNew, "x"}, {kNew}, At(2)}},
};

// How many steps of kLife the store shows, once it has been opened.
size_t StepsKept(const std::filesystem::path& directory) {
  const auto store = OpenSqlite(directory).value();
  const absl::StatusOr<Content> content = ReadAll(*store);
  if (absl::IsNotFound(content.status())) return 0;
  for (size_t steps = 1; const Step& step : kLife) {
    if (content.value() == step.result) return steps;
    ++steps;
  }
  ADD_FAILURE() << "the store is in a state that it never had";
  return 0;
}

bool Mentions(const std::filesystem::path& directory, std::string_view text) {
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    if (ReadFile(file).find(text) != std::string::npos) return true;
  }
  return false;
}

// Runs kLife from the creation of the store up to the first error, counting the steps that succeed.
absl::Status Live(const std::filesystem::path& directory, size_t& acknowledged) {
  ASSIGN_OR_RETURN(const auto store, OpenSqlite(directory));
  for (const Step& step : kLife) {
    RETURN_IF_ERROR(step.action(*store));
    ++acknowledged;
  }
  return absl::OkStatus();
}

void ExpectRecovery(const std::filesystem::path& directory, size_t acknowledged) {
  const size_t kept = StepsKept(directory);
  EXPECT_THAT(kept, testing::AnyOf(acknowledged, acknowledged + 1));
  EXPECT_EQ(Mentions(directory, "trimmed"), kept != 0 && kept != std::size(kLife));
}

struct Crash {
  size_t acknowledged = 0;
  TemporaryDirectory files;
};

TEST(SqliteFault, RecoversFromACrashAtAnyCall) {
  std::deque<Crash> crashes;
  {
    const TemporaryDirectory directory;
    size_t acknowledged = 0;
    const DiskHook hook([&](DiskCall) {
      crashes.emplace_back().acknowledged = acknowledged;
      std::filesystem::copy(directory.path(), crashes.back().files.path());
      return 0;
    });
    ASSERT_OK(Live(directory.path(), acknowledged));
  }
  ASSERT_GT(crashes.size(), 100) << "the hook misses SQLite's calls";
  for (const Crash& crash : crashes) ExpectRecovery(crash.files.path(), crash.acknowledged);
}

TEST(SqliteFault, RecoversFromAnErrorAtAnyCall) {
  for (int failing = 0, calls = 0; failing <= calls; ++failing) {
    SCOPED_TRACE(failing);
    const TemporaryDirectory directory;
    size_t acknowledged = 0;
    {
      calls = 0;
      const DiskHook hook([&](DiskCall) { return calls++ == failing ? EIO : 0; });
      Live(directory.path(), acknowledged).IgnoreError();
    }
    ExpectRecovery(directory.path(), acknowledged);
  }
}

class SqliteDisk : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(WriteSnapshot(*store_, At(0)));
    ASSERT_OK(Append(*store_, "a"));
  }

  Blobs RecordsAfterACrash() {
    const TemporaryDirectory copy;
    std::filesystem::copy(directory_.path(), copy.path());
    return ReadAll(*OpenSqlite(copy.path()).value()).value().records;
  }

  TemporaryDirectory directory_;
  std::unique_ptr<Store> store_ = OpenSqlite(directory_.path()).value();
};

TEST_F(SqliteDisk, SyncsOnceForEachAppend) {
  int syncs = 0;
  const DiskHook hook([&](DiskCall call) {
    syncs += call == DiskCall::kSync;
    return 0;
  });
  for (int i = 0; i < 10; ++i) ASSERT_OK(Append(*store_, "b"));
  EXPECT_EQ(syncs, 10);
}

TEST_F(SqliteDisk, WhenFullFailsWritesButNotReadsUntilSpaceReturns) {
  for (const int error_number : {ENOSPC, EDQUOT, EFBIG}) {
    const DiskHook hook([&](DiskCall call) { return call == DiskCall::kWrite ? error_number : 0; });
    EXPECT_THAT(Append(*store_, "lost"), Fails(Code::kResourceExhausted, "full"));
    EXPECT_THAT(WriteSnapshot(*store_, At(1)), Fails(Code::kResourceExhausted, "full"));
    EXPECT_THAT(ReadAll(*store_).value().records, ElementsAre("a"));
  }
  ASSERT_OK(Append(*store_, "b"));
  EXPECT_THAT(RecordsAfterACrash(), ElementsAre("a", "b"));
}

TEST_F(SqliteDisk, ARecordWhoseSyncFailedStaysAbsentOnceReadAsAbsent) {
  {
    const DiskHook hook([](DiskCall call) { return call == DiskCall::kSync ? EIO : 0; });
    EXPECT_EQ(Append(*store_, "in doubt").code(), Code::kUnavailable);
  }
  ASSERT_THAT(RecordsAfterACrash(), ElementsAre("a", "in doubt"));
  {
    const DiskHook hook([](DiskCall) { return EIO; });
    EXPECT_EQ(ReadAll(*store_).status().code(), Code::kUnavailable);
  }
  EXPECT_THAT(ReadAll(*store_).value().records, ElementsAre("a"));
  EXPECT_THAT(RecordsAfterACrash(), ElementsAre("a"));
}

}  // namespace
}  // namespace mutuals::store
