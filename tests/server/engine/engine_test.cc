// The engine through its interface, on threads and on a real store.
#include <atomic>
#include <filesystem>

#include "server/base/limits.h"
#include "server/store/open.h"
#include "tests/server/engine/test_engine.h"
#include "tests/server/store/support.h"

namespace mutuals::engine {
namespace {

using graph::Relation;

uint64_t EdgesOf(const StatePtr& state) { return state->view->counts().of(Relation::kEdge); }

// Lets a test fail the appends of a real store.
class FailingStore final : public store::Store {
 public:
  FailingStore(std::unique_ptr<Store> real, const std::atomic<bool>& failing)
      : real_(std::move(real)), failing_(failing) {}

  absl::Status Append(uint64_t after, const store::BlobSink& missed,
                      const store::Composer& compose) override {
    return failing_ ? absl::FailedPreconditionError("read-only")
                    : real_->Append(after, missed, compose);
  }

  absl::Status Create(const store::Position& position,
                      const store::ManifestFor& manifest) override {
    return real_->Create(position, manifest);
  }
  absl::Status AwaitRestore() override { return real_->AwaitRestore(); }
  absl::Status ReadSnapshot(const store::BlobSink& manifest,
                            const store::BlobSink& chunk) override {
    return real_->ReadSnapshot(manifest, chunk);
  }
  absl::StatusOr<store::Position> ReadLog(uint64_t after, const store::BlobSink& record) override {
    return real_->ReadLog(after, record);
  }
  absl::StatusOr<std::unique_ptr<store::SnapshotWriter>> BeginSnapshot() override {
    return real_->BeginSnapshot();
  }
  absl::StatusOr<store::Usage> Describe() override { return real_->Describe(); }
  std::string location() const override { return real_->location(); }
  bool shared() const override { return false; }
  void Watch(std::function<void()> /*wake*/) override {}

 private:
  const std::unique_ptr<Store> real_;
  const std::atomic<bool>& failing_;
};

class EngineTest : public testing::Test {
 protected:
  std::unique_ptr<store::Store> Open(const char* name = "data") {
    return store::OpenSqlite(directory_.path() / name).value();
  }

  store::TemporaryDirectory directory_;
};

TEST_F(EngineTest, ConcurrentWritesAreEachWholeAndAllSurviveARestart) {
  constexpr int kWriters = 4;
  constexpr int kWrites = 200;
  std::string revision;
  {
    TestEngine test({.snapshot_log_bytes = 1}, Open());
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) EXPECT_EQ(EdgesOf(test.Read().value()) % 2, 0U);
    });
    std::vector<std::jthread> writers(kWriters);
    for (int writer = 0; writer < kWriters; ++writer) {
      writers[writer] = std::jthread([&, writer] {
        // All at once, so that one group is applied while the next is logged.
        std::vector<std::future<absl::StatusOr<Receipt>>> receipts;
        for (int i = 0; i < kWrites; ++i) {
          const std::string node = fmt::format("{}/{}", writer, i);
          receipts.push_back(test.Submit(WriteOf({Link(node, "a"), Link(node, "b")})));
          if (i % 8 == 0) receipts.back().wait();
        }
        for (auto& receipt : receipts) EXPECT_EQ(receipt.get().value().changed_count, 2U);
      });
    }
    writers.clear();
    revision = test.Read().value()->revision;
  }
  TestEngine restarted({}, Open());
  EXPECT_EQ(EdgesOf(restarted.Read(revision).value()), 2U * kWriters * kWrites);
}

TEST_F(EngineTest, ARevisionThatACopyLacksIsNotVouchedForByLaterWrites) {
  const std::string kept = TestEngine({}, Open()).Commit({Link("a", "b")}).value().revision;
  std::filesystem::copy(directory_.path() / "data", directory_.path() / "copy");
  const std::string lost =
      TestEngine({}, Open()).Commit({Link("a", "b", Relation::kBlock)}).value().revision;

  TestEngine copy({}, Open("copy"));
  ASSERT_OK(copy.Commit({Link("c", "d")}).status());
  EXPECT_OK(copy.Read(kept).status());
  EXPECT_THAT(copy.Read(lost).status(), Fails(Code::kFailedPrecondition, "gone"));
}

TEST_F(EngineTest, AStoreThatRefusesWritesIsStillRead) {
  std::atomic<bool> failing = false;
  TestEngine test({}, std::make_unique<FailingStore>(Open(), failing));
  ASSERT_OK(test.Commit({Link("a", "b")}).status());
  failing = true;
  EXPECT_THAT(test.Commit({Link("c", "d")}).status(), Fails(Code::kUnavailable, "read-only"));
  EXPECT_EQ(EdgesOf(test.Read().value()), 1U);
  failing = false;
  EXPECT_EQ(test.Commit({Link("c", "d")}).value().changed_count, 1U);
}

TEST(Engine, AWaitEndsWithItsWriteItsCallerOrTheEngine) {
  TestEngine test;
  Caller caller;
  ReadRequest request = {.arrived = Clock::now(), .caller = &caller};
  ASSERT_OK(request.min_revision.RaiseTo(test.NextRevision()));
  EXPECT_EQ(test.engine.Read(request).value(), nullptr);
  auto wait = test.Await(request);
  ASSERT_OK(test.Commit({Link("a", "b")}).status());
  EXPECT_OK(wait.get());

  ASSERT_OK(request.min_revision.RaiseTo(test.NextRevision()));
  wait = test.Await(request);
  caller.cancelled = true;
  test.engine.ExpireWaits();
  EXPECT_EQ(wait.get().code(), Code::kCancelled);

  caller.cancelled = false;
  wait = test.Await(request);
  test.engine.Close();
  EXPECT_THAT(wait.get(), Fails(Code::kUnavailable, "shutting down"));
  EXPECT_THAT(test.Commit({Link("c", "d")}).status(), Fails(Code::kUnavailable, "shutting down"));
}

TEST(Engine, AWaitPastTheLimitIsRefusedAndCounted) {
  TestEngine test;
  Caller caller;
  ReadRequest request = {.arrived = Clock::now(), .caller = &caller};
  ASSERT_OK(request.min_revision.RaiseTo(test.NextRevision()));
  for (size_t i = 0; i < limits::kRevisionWaiters; ++i) {
    test.engine.Await(request, [](const absl::Status&) {});
  }
  EXPECT_THAT(test.Await(request).get(), Fails(Code::kResourceExhausted, "too many reads"));
  EXPECT_THAT(test.registry.Render(),
              testing::HasSubstr(R"(mutuals_shed_total{reason="revision_waiters"} 1)"));
  test.engine.Close();
}

TEST(Engine, WithNoRoomForALargeDeletionReadsWaitAndNeverSeePartOfIt) {
  constexpr uint64_t kLeaves = 200'000;
  std::atomic<uint64_t> in_use = 0;
  TestEngine test({.memory_limit_bytes = 100, .memory_in_use = [&] { return in_use.load(); }});
  Write star;
  for (uint64_t leaf = 0; leaf < kLeaves; ++leaf) star.Add(Link("hub", std::to_string(leaf)));
  ASSERT_OK(test.Submit(std::move(star)).get().status());
  const uint64_t version_before = test.Read().value()->view->version();

  in_use = 101;
  auto deletion = test.Submit(WriteOf({{graph::Change::Action::kDeleteNode, "hub"}}));
  for (uint64_t edges = kLeaves; edges != 0;) {
    edges = EdgesOf(test.Read().value());
    ASSERT_THAT(edges, testing::AnyOf(kLeaves, 0U));
    ASSERT_OK(test.engine.serving());
  }
  ASSERT_OK(deletion.get().status());
  EXPECT_GT(test.Read().value()->view->version(), version_before + 1) << "it took steps";
}

}  // namespace
}  // namespace mutuals::engine
