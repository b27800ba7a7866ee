// What store.h promises, checked against every store.
#include <atomic>
#include <random>
#include <thread>

#include "server/store/open.h"
#include "server/store/postgres/store.h"
#include "tests/server/store/postgres_server.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

using testing::ElementsAre;

std::string RandomBlob(std::mt19937& random) {
  std::string blob(random() % (random() % 16 == 0 ? 700'000 : 200), '\0');
  for (char& byte : blob) byte = static_cast<char>(random());
  return blob;
}

uint64_t BytesOf(const Blobs& blobs) {
  uint64_t bytes = 0;
  for (const std::string& blob : blobs) bytes += blob.size();
  return bytes;
}

class Contract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Postgres") settings_ = NewPostgresSchema();
    if (GetParam() == "PgBouncer") settings_ = NewPooledDatabase();
    Reopen();
  }

  void Reopen() {
    store_.reset();
    store_ = (settings_ ? postgres::Open(*settings_) : OpenSqlite(directory_.path())).value();
  }

  TemporaryDirectory directory_;
  std::optional<postgres::Settings> settings_;
  std::unique_ptr<Store> store_;
};

TEST_P(Contract, IsEmptyUntilASnapshotIsCommitted) {
  const auto writer = store_->BeginSnapshot().value();
  ASSERT_OK(writer->AddChunk("chunk"));
  Blobs blobs;
  EXPECT_EQ(ReadAll(*store_).status().code(), Code::kNotFound);
  EXPECT_EQ(store_->ReadLog(0, CollectIn(blobs)).status().code(), Code::kNotFound);
  EXPECT_EQ(store_->Describe().status().code(), Code::kNotFound);
  EXPECT_EQ(Append(*store_, "record").code(), Code::kNotFound);

  ASSERT_OK(writer->Commit(At(7), "manifest"));
  EXPECT_EQ(ReadAll(*store_).value(), (Content{"manifest", {"chunk"}, {}, At(7)}));
  EXPECT_LT(std::chrono::abs(store_->Describe()->snapshot_age), std::chrono::minutes(10));
}

TEST_P(Contract, IsCreatedOnceAndKeepsItsInstanceWhileItRuns) {
  uint64_t first = 0;
  ASSERT_OK(store_->Create(At(0), [&](uint64_t instance) {
    first = instance;
    return "manifest";
  }));
  EXPECT_EQ(Create(*store_, At(1)).code(), Code::kAborted);
  EXPECT_EQ(store_->AwaitRestore().code(), Code::kAborted);
  EXPECT_EQ(ReadAll(*store_).value(), (Content{"manifest", {}, {}, At(0)}));

  Blobs missed;
  ASSERT_OK(store_->Append(0, CollectIn(missed), [&](const Position&, uint64_t instance) {
    EXPECT_EQ(instance, first);
    return std::nullopt;
  }));
  EXPECT_NE(first, 0U);
}

TEST_P(Contract, OnceItAwaitsARestoreOnlyASnapshotFillsIt) {
  ASSERT_OK(store_->AwaitRestore());
  ASSERT_OK(store_->BeginSnapshot().value()->AddChunk("abandoned"));
  Reopen();
  EXPECT_THAT(Create(*store_, At(0)), Fails(Code::kFailedPrecondition, "has not finished"));
  ASSERT_OK(store_->AwaitRestore());
  ASSERT_OK(WriteSnapshot(*store_, At(0), "manifest", {"chunk"}));
  Reopen();
  EXPECT_EQ(ReadAll(*store_).value(), (Content{"manifest", {"chunk"}, {}, At(0)}));
}

TEST_P(Contract, AppendPassesOnWhatWasMissedAndMayAppendNothing) {
  ASSERT_OK(WriteSnapshot(*store_, At(0)));
  for (const char* blob : {"a", "", "c"}) ASSERT_OK(Append(*store_, blob));
  Blobs missed;
  ASSERT_OK(store_->Append(1, CollectIn(missed), [&](const Position& tip, uint64_t) {
    EXPECT_THAT(missed, ElementsAre("", "c"));
    EXPECT_EQ(tip, At(3));
    return std::nullopt;
  }));
  EXPECT_EQ(ReadAll(*store_)->tip, At(3));
}

TEST_P(Contract, ReturnsACallbacksErrorAndCarriesOn) {
  ASSERT_OK(WriteSnapshot(*store_, At(0), "manifest", {"x", "y"}));
  ASSERT_OK(Append(*store_, "a"));
  absl::Status error = absl::CancelledError("mine");
  const auto fail = [&](const auto&...) { return error; };
  Blobs ignored;
  EXPECT_EQ(store_->ReadSnapshot(fail, CollectIn(ignored)), error);
  EXPECT_EQ(store_->ReadSnapshot(CollectIn(ignored), fail), error);
  EXPECT_EQ(store_->ReadLog(0, fail).status(), error);
  EXPECT_EQ(store_->Append(0, fail,
                           [](const Position&, uint64_t) {
                             return Record{At(2), "b"};
                           }),
            error);
  EXPECT_EQ(store_->Append(0, CollectIn(ignored), fail), error);
  ASSERT_OK(Append(*store_, "c"));
  EXPECT_THAT(ReadAll(*store_)->records, ElementsAre("a", "c"));
}

TEST_P(Contract, RefusesASnapshotOfAPlaceThatItDoesNotHold) {
  ASSERT_OK(WriteSnapshot(*store_, At(0)));
  for (const char* blob : {"a", "b", "c"}) ASSERT_OK(Append(*store_, blob));
  ASSERT_OK(WriteSnapshot(*store_, At(2), "kept", {"kept"}));
  const Content before = ReadAll(*store_).value();
  const auto [history, sequence, stamp] = At(3);
  for (const Position& position :
       {At(1), At(4), Position{1, sequence, stamp}, Position{history, sequence, 1}}) {
    EXPECT_EQ(WriteSnapshot(*store_, position, "no", {"no"}).code(), Code::kAborted);
    EXPECT_EQ(ReadAll(*store_).value(), before);
  }
}

TEST_P(Contract, WritesOneSnapshotAtATime) {
  ASSERT_OK(Create(*store_, At(0)));
  auto writer = store_->BeginSnapshot().value();
  EXPECT_EQ(store_->BeginSnapshot().status().code(), Code::kAborted);
  writer.reset();
  EXPECT_OK(store_->BeginSnapshot().status());
}

TEST_P(Contract, TakesTheLargestRecord) {
  ASSERT_OK(WriteSnapshot(*store_, At(0)));
  const std::string blob(17 << 20, 'x');
  ASSERT_OK(Append(*store_, blob));
  EXPECT_TRUE(ReadAll(*store_)->records == Blobs{blob});
}

TEST_P(Contract, MatchesAModelUnderRandomOperations) {
  std::mt19937 random(1);
  ASSERT_OK(WriteSnapshot(*store_, At(0)));
  Content model{.tip = At(0)};
  for (int step = 0; step < 120; ++step) {
    const auto choice = random() % 16;
    if (choice == 0) {
      Reopen();
    } else if (choice == 1) {
      ASSERT_OK(store_->BeginSnapshot().value()->AddChunk(RandomBlob(random)));
    } else if (choice <= 3) {
      model.records.erase(model.records.begin(),
                          model.records.begin() + random() % (model.records.size() + 1));
      model.manifest = RandomBlob(random);
      model.chunks.resize(random() % 40);
      for (std::string& chunk : model.chunks) chunk = RandomBlob(random).substr(0, 100'000);
      ASSERT_OK(WriteSnapshot(*store_, At(model.tip.sequence - model.records.size()),
                              model.manifest, model.chunks));
    } else {
      ASSERT_OK(Append(*store_, model.records.emplace_back(RandomBlob(random))));
      model.tip = At(model.tip.sequence + 1);
    }
    ASSERT_TRUE(ReadAll(*store_).value() == model) << "step " << step;
    const Usage usage = store_->Describe().value();
    ASSERT_EQ(usage.snapshot_sequence, model.tip.sequence - model.records.size());
    ASSERT_EQ(usage.snapshot_bytes, model.manifest.size() + BytesOf(model.chunks));
    ASSERT_EQ(usage.log_bytes, BytesOf(model.records));
  }
}

TEST_P(Contract, KeepsTheLogWholeWhileSnapshotsAreWritten) {
  ASSERT_OK(WriteSnapshot(*store_, At(0), "0", {"0", "0"}));
  constexpr uint64_t kKept = 20;
  const std::string padding(40'000, ' ');
  std::atomic<uint64_t> tip = 0;
  std::atomic<int> snapshots = 0;
  const std::jthread snapshotter([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const uint64_t sequence = std::max(tip.load(), kKept) - kKept;
      const std::string name = std::to_string(sequence);
      EXPECT_OK(WriteSnapshot(*store_, At(sequence), name, {name, name}));
      ++snapshots;
    }
  });
  while (tip < 3 * kKept || snapshots < 10) {
    ASSERT_OK(Append(*store_, std::to_string(tip + 1) + padding));
    ++tip;
    const Content content = ReadAll(*store_).value();
    ASSERT_THAT(content.chunks, ElementsAre(content.manifest, content.manifest));
    ASSERT_EQ(content.tip, At(tip));
    ASSERT_GE(content.records.size(), std::min(tip.load(), kKept));
    uint64_t sequence = tip - content.records.size();
    for (const std::string& record : content.records) ASSERT_EQ(std::stoull(record), ++sequence);
  }
}

INSTANTIATE_TEST_SUITE_P(Stores, Contract, testing::Values("Sqlite", "Postgres", "PgBouncer"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace mutuals::store
