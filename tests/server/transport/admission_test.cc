// What keeps calls out: tokens, and the bounds on queues and on large messages.
#include <latch>

#include "server/base/limits.h"
#include "server/transport/dispatcher.h"
#include "tests/server/status_matchers.h"

namespace mutuals::transport {
namespace {

TEST(Auth, GivesEachTokenItsOwnAccessAndNoOther) {
  const Auth auth(std::vector<Token>{
      {"suggester", Access::kSuggest}, {"reader", Access::kRead}, {"writer", Access::kWrite}});
  EXPECT_OK(auth.Check("Bearer suggester", Access::kSuggest));
  EXPECT_EQ(auth.Check("Bearer suggester", Access::kRead).code(), Code::kPermissionDenied);
  EXPECT_OK(auth.Check("Bearer reader", Access::kSuggest));
  EXPECT_OK(auth.Check("Bearer reader", Access::kRead));
  EXPECT_OK(auth.Check("bearer writer", Access::kWrite));
  EXPECT_EQ(auth.Check("Bearer reader", Access::kWrite).code(), Code::kPermissionDenied);
  for (const std::string& header :
       std::vector<std::string>{"", "writer", "Bearer ", "Bearer write", "Bearer writers",
                                "Bearer writer" + std::string(2000, '\0')}) {
    EXPECT_EQ(auth.Check(header, Access::kRead).code(), Code::kUnauthenticated) << header;
  }
}

TEST(Credentials, LosingEveryTokenShutsEveryoneOut) {
  Credentials credentials(std::vector<Token>{{"writer", Access::kWrite}});
  credentials.ReplaceTokens({});
  EXPECT_EQ(credentials.Authorize("", Access::kSuggest).code(), Code::kUnauthenticated);
  EXPECT_EQ(credentials.Authorize("Bearer writer", Access::kRead).code(), Code::kUnauthenticated);
}

TEST(BoundedThreadPool, RefusesWhatWouldPassItsQueueAndRunsTheRest) {
  metrics::Registry registry;
  std::latch release(1);
  std::atomic<int> ran = 0;
  {
    BoundedThreadPool pool("test", ThreadPool::Priority::kNormal, /*threads=*/2, /*queue_limit=*/3,
                           registry);
    const auto task = [&] {
      release.wait();
      ++ran;
    };
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(pool.TryPost(task));
    EXPECT_TRUE(pool.has_backlog());
    EXPECT_FALSE(pool.TryPost(task));
    release.count_down();
  }
  EXPECT_EQ(ran, 5);
  EXPECT_THAT(registry.Render(),
              testing::HasSubstr(R"(mutuals_shed_total{reason="test_queue"} 1)"));
}

TEST(MessageBudget, BoundsLargeRequestsTogetherAndNeverCountsSmallOnes) {
  metrics::Registry registry;
  MessageBudget budget(registry);
  size_t first = 0;
  size_t second = 0;
  ASSERT_OK(budget.ResizeRequest(first, limits::kRequestBytesInFlight));
  EXPECT_OK(budget.ResizeRequest(second, MessageBudget::kThreshold));
  EXPECT_THAT(budget.ResizeRequest(second, MessageBudget::kThreshold + 1),
              Fails(Code::kResourceExhausted, "requests"));
  ASSERT_OK(budget.ResizeRequest(first, 0));
  EXPECT_OK(budget.ResizeRequest(second, limits::kRequestBytesInFlight));
}

TEST(MessageBudget, CancelsAStalledReplyOnceAndTakesBackItsRoom) {
  struct Call final : CancellableCall {
    void Cancel() override { ++cancellations; }
    int cancellations = 0;
  };
  metrics::Registry registry;
  MessageBudget budget(registry);
  Call stalled;
  Call next;
  ASSERT_OK(budget.BeginReply(stalled, limits::kReplyBytesInFlight / 2));
  EXPECT_THAT(budget.BeginReply(next, limits::kReplyBytesInFlight),
              Fails(Code::kResourceExhausted, "replies"));
  budget.CancelStalledReplies(std::chrono::hours(1));
  EXPECT_EQ(stalled.cancellations, 0);
  for (int i = 0; i < 2; ++i) budget.CancelStalledReplies(std::chrono::seconds(-1));
  EXPECT_EQ(stalled.cancellations, 1);
  budget.EndReply(stalled);
  EXPECT_OK(budget.BeginReply(next, limits::kReplyBytesInFlight));
}

}  // namespace
}  // namespace mutuals::transport
