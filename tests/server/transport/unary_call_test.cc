// A unary call's paths through the threads, over a transport that only passes strings.
#include "server/transport/unary_call.h"

#include <latch>
#include <list>

#include "mutuals/v1/mutuals.pb.h"
#include "server/api/parse.h"
#include "tests/server/engine/test_engine.h"
#include "tests/server/status_matchers.h"

namespace mutuals::transport {
namespace {

using engine::Link;

const api::Method& Find(std::string_view name) {
  return *std::ranges::find(api::Methods(), name, &api::Method::name);
}

class StringCall final : Caller, Endpoint, public UnaryCall {
 public:
  StringCall(Dispatcher& dispatcher, std::string_view name,
             const google::protobuf::Message& request,
             std::string_view authorization = "Bearer writer")
      : StringCall(dispatcher, Find(name), request, authorization) {}
  StringCall(Dispatcher& dispatcher, const api::Method& called,
             const google::protobuf::Message& request,
             std::string_view authorization = "Bearer writer")
      : Endpoint(called, Unread()),
        UnaryCall(dispatcher, *this, *this),
        bytes_(request.SerializeAsString()) {
    if (Authorize(authorization)) Start(bytes_.size());
  }
  ~StringCall() {
    sent_.wait();
    OnReplyGone();
  }

  void Cancel() override { cancelled = true; }

  absl::Status status() const { return sent_.get(); }
  // The thread that sent the reply.
  std::string thread() const { return status().ok() ? thread_ : ""; }
  bool was_read() const { return was_read_; }

  template <typename Reply>
  Reply reply() const {
    EXPECT_OK(status());
    Reply reply;
    EXPECT_TRUE(reply.ParseFromString(bytes_));
    return reply;
  }

 private:
  static metrics::Registry& Unread() {
    static metrics::Registry registry;
    return registry;
  }

  absl::Status TakeRequest(google::protobuf::Message& request) override {
    was_read_ = true;
    return api::ParseRequest(bytes_, request);
  }
  size_t KeepReply(const google::protobuf::Message& reply, size_t /*bytes*/) override {
    bytes_ = reply.SerializeAsString();
    return bytes_.size();
  }
  void Send(const absl::Status& status) override {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    thread_ = name.data();
    // The call may be destroyed as soon as the value is set.
    std::promise<absl::Status>(std::move(outcome_)).set_value(status);
  }
  std::string peer() const override { return "test"; }

  std::string bytes_;
  std::string thread_;
  bool was_read_ = false;
  std::promise<absl::Status> outcome_;
  const std::shared_future<absl::Status> sent_ = outcome_.get_future();
};

v1::SuggestFriendsRequest SuggestFor(const std::string& node,
                                     const std::string& min_revision = "") {
  v1::SuggestFriendsRequest request;
  request.set_node(node);
  request.set_min_revision(min_revision);
  return request;
}

class UnaryCallTest : public testing::Test {
 protected:
  UnaryCallTest() { EXPECT_OK(test_.Commit({Link("a", "m"), Link("m", "b")}).status()); }

  engine::TestEngine test_;
  const Credentials credentials_{
      std::vector<Token>{{"reader", Access::kRead}, {"writer", Access::kWrite}}};
  Dispatcher dispatcher_{{.threads = 2}, credentials_, test_.engine, test_.registry};
};

TEST_F(UnaryCallTest, ASmallReadIsAnsweredWhereItArrived) {
  std::thread([&] {
    NameThread("network");
    const StringCall call(dispatcher_, "SuggestFriends", SuggestFor("a"), "Bearer reader");
    EXPECT_EQ(call.reply<v1::SuggestFriendsResponse>().suggestions(0).node(), "b");
    EXPECT_EQ(call.thread(), "network");
  }).join();
}

TEST_F(UnaryCallTest, ALargeRequestIsParsedInTheIntakePool) {
  v1::SuggestFriendsRequest request = SuggestFor("a");
  for (int i = 0; i < 200; ++i) request.add_exclude(std::string(200, 'x'));
  EXPECT_EQ(StringCall(dispatcher_, "SuggestFriends", request).thread(), "intake");
}

TEST_F(UnaryCallTest, ALargeBatchIsAnsweredWholeInTheExpensivePool) {
  v1::BatchSuggestFriendsRequest batch;
  for (int i = 0; i < 1000; ++i) *batch.add_requests() = SuggestFor(i % 2 == 0 ? "a" : "b");
  const StringCall call(dispatcher_, "BatchSuggestFriends", batch);
  const auto reply = call.reply<v1::BatchSuggestFriendsResponse>();
  ASSERT_EQ(reply.responses_size(), 1000);
  for (int i = 0; i < 1000; ++i)
    EXPECT_EQ(reply.responses(i).suggestions(0).node(), i % 2 == 0 ? "b" : "a");
  EXPECT_EQ(call.thread(), "expensive");
}

TEST_F(UnaryCallTest, BehindABacklogARepeatOfALargeReadIsNotAttemptedAgain) {
  static std::atomic<int> attempts;
  attempts = 0;
  api::Method method = Find("SuggestFriends");
  std::get<api::Method::ReadSteps>(method.handler).answer =
      [](const google::protobuf::Message& request, api::Read& read, google::protobuf::Message&) {
        ++attempts;
        if (request.ByteSizeLong() > SuggestFor("a").ByteSizeLong()) {
          read.worker.meter.Expect(1'000'000'000);
        }
        return absl::OkStatus();
      };
  const auto release = std::make_shared<std::latch>(1);
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(dispatcher_.expensive.TryPost([release] { release->wait(); }));
  }
  std::list<StringCall> calls;
  for (const char* node : {"hub", "hub", "hub", "hub", "hub", "a"}) {
    // A new thread has all its time for reads left.
    std::thread([&] { calls.emplace_back(dispatcher_, method, SuggestFor(node)); }).join();
  }
  EXPECT_OK(calls.back().status());
  // One for each node, and one more if the memory of them was cleared meanwhile.
  EXPECT_LE(attempts, 3);
  release->count_down();
  for (const StringCall& call : calls) EXPECT_OK(call.status());
}

TEST_F(UnaryCallTest, ACallWithoutTheRightTokenIsRefusedUnread) {
  const StringCall call(dispatcher_, "Write", v1::WriteRequest(), "Bearer reader");
  EXPECT_EQ(call.status().code(), Code::kPermissionDenied);
  EXPECT_FALSE(call.was_read());
}

TEST_F(UnaryCallTest, AReadWaitsForTheWriteThatItNames) {
  const StringCall read(dispatcher_, "SuggestFriends", SuggestFor("a", test_.NextRevision()));
  v1::WriteRequest write;
  v1::Edge& block = *write.add_changes()->mutable_block();
  block.set_source("b");
  block.set_target("a");
  EXPECT_EQ(StringCall(dispatcher_, "Write", write).reply<v1::WriteResponse>().changed_count(), 1U);
  EXPECT_EQ(read.reply<v1::SuggestFriendsResponse>().suggestions_size(), 0);
}

TEST_F(UnaryCallTest, AWaitingReadEndsWhenItsCallerLeaves) {
  StringCall read(dispatcher_, "SuggestFriends", SuggestFor("a", test_.NextRevision()));
  read.Cancel();
  dispatcher_.Tick();
  EXPECT_EQ(read.status().code(), Code::kCancelled);
}

TEST_F(UnaryCallTest, AnInvalidRequestNamesItsField) {
  EXPECT_THAT(StringCall(dispatcher_, "SuggestFriends", SuggestFor("")).status(),
              Fails(Code::kInvalidArgument, "node is empty"));
  EXPECT_THAT(StringCall(dispatcher_, "GetStats", SuggestFor("a")).status(),
              Fails(Code::kInvalidArgument, "field 1"));
}

}  // namespace
}  // namespace mutuals::transport
