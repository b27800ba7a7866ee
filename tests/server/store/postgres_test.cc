// What only a shared store must get right: rivals, stalled replicas, standbys and lost connections.
#include <atomic>
#include <latch>
#include <semaphore>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "server/pq/url.h"
#include "server/store/open.h"
#include "server/store/postgres/store.h"
#include "tests/server/store/postgres_server.h"
#include "tests/server/store/support.h"

namespace mutuals::store {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

class Postgres : public testing::Test {
 protected:
  std::unique_ptr<Store> Replica() { return postgres::Open(settings_).value(); }

  std::unique_ptr<Store> Founder() {
    auto store = Replica();
    EXPECT_OK(WriteSnapshot(*store, At(0)));
    return store;
  }

  // Calls `function` for each session that `condition` picks, and counts them.
  uint64_t Signal(std::string_view function, std::string_view condition) {
    return Query(settings_, fmt::format("SELECT count({}) FROM pg_stat_activity WHERE pid <> "
                                        "pg_backend_pid() AND application_name = 'mutuals' AND {}",
                                        function, condition));
  }

  // Every commit waits for a standby that does not exist, until the result is destroyed.
  auto LoseTheStandby() {
    const auto require = [this](std::string_view names) {
      Query(settings_, fmt::format("ALTER SYSTEM SET synchronous_standby_names = '{}'", names));
      Query(settings_, "SELECT pg_reload_conf()::int::bigint");
      // The checkpointer is what puts the setting into effect. It looks for news between
      // checkpoints.
      for (int i = 0; i < 3; ++i) Query(settings_, "CHECKPOINT");
    };
    require("absent");
    return absl::Cleanup([require] { require(""); });
  }

  postgres::Settings settings_ = NewPostgresSchema();
};

TEST_F(Postgres, OneOfManyStartingAtOnceCreatesTheStore) {
  constexpr int kReplicas = 8;
  std::latch start(kReplicas);
  std::atomic<int> founders = 0;
  std::vector<std::jthread> replicas(kReplicas);
  for (uint64_t history = 0; auto& replica : replicas) {
    replica = std::jthread([&, position = Position{++history, 0, 0}] {
      start.arrive_and_wait();
      const absl::Status status = Create(*Replica(), position);
      EXPECT_TRUE(status.ok() || absl::IsAborted(status)) << status;
      founders += status.ok();
    });
  }
  replicas.clear();
  EXPECT_EQ(founders, 1);
}

TEST_F(Postgres, RacingReplicasEachSeeEveryRecordOnceAndInOrder) {
  Founder();
  std::vector<std::jthread> replicas(3);
  for (auto& replica : replicas) {
    replica = std::jthread([&] {
      const auto store = Replica();
      uint64_t applied = 0;
      const BlobSink apply = [&](std::string_view blob) {
        EXPECT_EQ(blob, std::to_string(++applied));
        return absl::OkStatus();
      };
      for (int i = 0; i < 100; ++i) {
        EXPECT_OK(store->Append(applied, apply, [&](const Position& tip, uint64_t) {
          EXPECT_EQ(tip, At(applied));
          ++applied;
          return Record{At(applied), std::to_string(applied)};
        }));
        const Position tip = store->ReadLog(applied, apply).value();
        EXPECT_EQ(tip, At(applied));
      }
    });
  }
  replicas.clear();
  EXPECT_EQ(ReadAll(*Replica())->tip, At(300));
}

TEST_F(Postgres, ReadsOneSnapshotThoughItIsReplacedMeanwhile) {
  const auto other = Replica();
  const Blobs written(8, std::string(1 << 20, 'x'));
  ASSERT_OK(WriteSnapshot(*other, At(0), "old", written));
  Blobs read;
  ASSERT_OK(Replica()->ReadSnapshot(
      [&](std::string_view) { return WriteSnapshot(*other, At(0), "new", {"new"}); },
      CollectIn(read)));
  EXPECT_TRUE(read == written);
}

TEST_F(Postgres, TrimsOnlyAfterTheLag) {
  settings_.trim_lag = 300ms;
  const auto store = Founder();
  const auto start = std::chrono::steady_clock::now();
  ASSERT_OK(Append(*store, "a"));
  ASSERT_OK(WriteSnapshot(*store, At(1)));
  EXPECT_GE(std::chrono::steady_clock::now() - start, settings_.trim_lag - 1ms);
  EXPECT_EQ(Query(settings_, "SELECT count(*) FROM mutuals_log"), 0);
}

TEST_F(Postgres, WakesAWatcherBeforeAndAfterLosingItsConnections) {
  const auto writer = Founder();
  std::counting_semaphore<> wakes(0);
  const auto watcher = Replica();
  watcher->Watch([&] { wakes.release(); });
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(wakes.try_acquire_for(60s)) << "on connecting";
    ASSERT_TRUE(Eventually([&] { return Append(*writer, "a").ok(); }));
    ASSERT_TRUE(wakes.try_acquire_for(60s)) << "on a record";
    Signal("pg_terminate_backend(pid)", "true");
  }
  EXPECT_THAT(ReadAll(*Replica())->records, ElementsAre("a", "a"));
}

TEST_F(Postgres, TakesTheTipLockFromAReplicaStalledBeforeItsCommit) {
  const auto other = Founder();
  settings_.append_stall_limit = 200ms;
  Blobs missed;
  const absl::Status stalled =
      Replica()->Append(0, CollectIn(missed), [&](const Position&, uint64_t) {
        EXPECT_TRUE(Eventually([&] { return Append(*other, "other").ok(); }));
        return Record{At(1), "stalled"};
      });
  EXPECT_EQ(stalled.code(), Code::kUnavailable);
  EXPECT_THAT(ReadAll(*other)->records, ElementsAre("other"));
}

TEST_F(Postgres, TakesTheTipLockFromAReplicaStalledWhileReceiving) {
  const auto stalling = Founder();
  for (int i = 0; i < 8; ++i) ASSERT_OK(Append(*stalling, std::string(1 << 20, 'x')));
  settings_.append_stall_limit = 200ms;
  settings_.lock_wait = 50ms;
  const auto other = Replica();
  bool overtaken = false;
  const BlobSink stall = [&](std::string_view) {
    overtaken = overtaken || Eventually([&] { return Append(*other, "other").ok(); });
    return absl::OkStatus();
  };
  EXPECT_EQ(
      stalling->Append(0, stall, [](const Position&, uint64_t) { return std::nullopt; }).code(),
      Code::kUnavailable);
  EXPECT_TRUE(overtaken);
}

TEST_F(Postgres, TakesOverTheSnapshotOfAStalledReplica) {
  settings_.snapshot_stall_limit = 200ms;
  const auto stalling = Founder();
  const auto writer = stalling->BeginSnapshot().value();
  ASSERT_OK(writer->AddChunk("stalled"));
  const auto other = Replica();
  ASSERT_TRUE(Eventually([&] { return WriteSnapshot(*other, At(0), "", {"other"}).ok(); }));
  EXPECT_EQ(writer->AddChunk("late").code(), Code::kAborted);
  EXPECT_EQ(writer->Commit(At(0), "").code(), Code::kAborted);
  EXPECT_THAT(ReadAll(*stalling)->chunks, ElementsAre("other"));
  EXPECT_EQ(Query(settings_, "SELECT count(*) FROM mutuals_chunks"), 1);
}

TEST_F(Postgres, CommitsNoSnapshotThatHasLostAChunk) {
  const auto store = Founder();
  const auto writer = store->BeginSnapshot().value();
  for (const char* chunk : {"a", "b"}) ASSERT_OK(writer->AddChunk(chunk));
  Query(settings_, "DELETE FROM mutuals_chunks WHERE number = 1");
  EXPECT_EQ(writer->Commit(At(0), "new").code(), Code::kAborted);
  EXPECT_EQ(ReadAll(*store)->manifest, "");
}

TEST_F(Postgres, AcknowledgesNeitherACommitNorItsRetryWithoutTheStandby) {
  Query(settings_, "ALTER ROLE test SET synchronous_commit = off");
  Founder();
  const auto lost = LoseTheStandby();
  const std::jthread canceller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) Signal("pg_cancel_backend(pid)", "wait_event = 'SyncRep'");
  });
  EXPECT_THAT(Append(*Replica(), "a"), Fails(Code::kUnavailable, "standby"));
  Blobs missed;
  EXPECT_THAT(Replica()->Append(0, CollectIn(missed),
                                [](const Position&, uint64_t) { return std::nullopt; }),
              Fails(Code::kUnavailable, "standby"));
  EXPECT_THAT(missed, ElementsAre("a"));
}

TEST_F(Postgres, IsReadWhileACommitIsUnderWayAndAppendedToOnlyAfterIt) {
  Founder();
  settings_.silence_limit = 1s;
  settings_.lock_wait = 50ms;
  const auto store = Replica();
  {
    const auto lost = LoseTheStandby();
    EXPECT_THAT(Append(*store, "a"), Fails(Code::kUnavailable, "no answer"));
    EXPECT_EQ(ReadAll(*store)->tip, At(0));
    EXPECT_THAT(Append(*store, "b"), Fails(Code::kUnavailable, "lock"));
  }
  ASSERT_TRUE(Eventually([&] { return Append(*store, "c").ok(); }));
  EXPECT_THAT(ReadAll(*store)->records, ElementsAre("a", "c"));
}

TEST_F(Postgres, RefusesANewerSchema) {
  Founder();
  Query(settings_, "UPDATE mutuals_format SET version = 2");
  EXPECT_THAT(Append(*Replica(), "a"), Fails(Code::kFailedPrecondition, "newer Mutuals"));
}

TEST(PostgresUrl, IsRefusedWithoutQuotingThePassword) {
  for (const char* url : {"postgresql://user:secret%zz@localhost/db", "user:secret@localhost/db",
                          "postgresql://user:secret/x@localhost/db", "postgresql://user:secret",
                          "postgresql://user:x@secret@localhost/db", "password='secret",
                          "postgresql://user:12/secret@localhost", "postgresql://u:secret@[::1",
                          "postgresql://u@localhost/db&password=secret",
                          "hostaddr=127.0.0.1;port=1;Password=secret"}) {
    const absl::Status status = OpenPostgres(url).status();
    EXPECT_THAT(status, Fails(Code::kInvalidArgument, "malformed")) << url;
    EXPECT_THAT(status.ToString(), testing::Not(testing::HasSubstr("secret")));
  }
}

TEST(PostgresUrl, IsRefusedForAnInvalidOption) {
  for (const std::string option : {"sslmode", "target_session_attrs", "connect_timeout"}) {
    EXPECT_THAT(pq::CheckUrl("host=127.0.0.1 " + option + "=bogus"),
                Fails(Code::kInvalidArgument, option));
  }
}

TEST(PostgresUrl, MayTakeAnyFormThatLibpqDoes) {
  for (const char* url :
       {"postgresql://me%40corp:p%40ss%2F@a:5432,b,[::1]:5433/d%40b?sslmode=require",
        "postgres:///db?host=/run/postgresql&user=me@corp", "host=a,b port=1,2 password='p@s s'"}) {
    EXPECT_OK(pq::CheckUrl(url)) << url;
  }
}

TEST(PostgresUrl, ToAnAbsentServerFailsOnUse) {
  const TemporaryDirectory empty;
  const auto store = OpenPostgres("password=secret host=" + empty.path().string()).value();
  const absl::Status status = Append(*store, "a");
  EXPECT_THAT(status, Fails(Code::kUnavailable, empty.path().string()));
  EXPECT_THAT(status, Fails(Code::kUnavailable, "cannot connect to PostgreSQL"));
  EXPECT_THAT(status.ToString(), testing::Not(testing::HasSubstr("secret")));
}

}  // namespace
}  // namespace mutuals::store
