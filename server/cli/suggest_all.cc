#include "server/cli/suggest_all.h"

#include <algorithm>
#include <deque>
#include <future>
#include <span>
#include <vector>

#include "server/base/limits.h"
#include "server/cli/overload.h"
#include "server/cli/spool.h"
#include "server/cli/suggestion_rows.h"

namespace mutuals::cli {
namespace {

// The server spreads each batch over its cores, so a few are enough to hide the round trips.
constexpr size_t kCallsInFlight = 3;
// Leaves room for a batch whose answers are much longer than the last one's.
constexpr size_t kAimedBytesPerCall = limits::kReplyBytes / 4;

struct Answers {
  std::string text;
  size_t viewers = 0;
  size_t wire_bytes = 0;
};

class Lister {
 public:
  Lister(const Client& client, const v1::SuggestFriendsRequest& request, Listing& listing,
         uint64_t viewers)
      : client_(client), request_(request), listing_(listing), viewers_(viewers) {}

  absl::Status Run(Spool& spool) {
    RETURN_IF_ERROR(listing_.Append(SuggestionHeader(listing_.format()), progress_));
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<Spool::Record> record, spool.Next());
      if (!record) break;
      v1::ListNodesResponse part;
      if (!part.ParseFromString(record->bytes)) return absl::DataLossError("the spool is damaged");
      for (auto first = part.nodes().begin(); first != part.nodes().end();) {
        const auto last = first + std::min<ptrdiff_t>(batch_size_, part.nodes().end() - first);
        calls_.push_back(std::async(std::launch::async, &Lister::Ask, this,
                                    std::vector<std::string>(first, last)));
        first = last;
        if (calls_.size() == kCallsInFlight) RETURN_IF_ERROR(FinishOldestCall());
      }
    }
    while (!calls_.empty()) RETURN_IF_ERROR(FinishOldestCall());
    return absl::OkStatus();
  }

 private:
  absl::Status FinishOldestCall() {
    ASSIGN_OR_RETURN(const Answers answers, calls_.front().get());
    calls_.pop_front();
    batch_size_ = std::clamp<size_t>(kAimedBytesPerCall * answers.viewers / answers.wire_bytes, 1,
                                     limits::kRequestsPerBatch);
    RETURN_IF_ERROR(listing_.Append(answers.text, progress_));
    done_ += answers.viewers;
    progress_.Update(done_, done_ / static_cast<double>(viewers_));
    return absl::OkStatus();
  }

  // Runs on a thread of its own, as does AskInParts.
  absl::StatusOr<Answers> Ask(const std::vector<std::string>& viewers) const {
    Answers answers{.viewers = viewers.size()};
    RETURN_IF_ERROR(AskInParts(viewers, answers));
    return answers;
  }

  // Halves a batch that is refused as too much, whether for its reply or for the server's load.
  absl::Status AskInParts(std::span<const std::string> viewers, Answers& answers) const {
    v1::BatchSuggestFriendsRequest batch;
    for (const std::string& viewer : viewers) (*batch.add_requests() = request_).set_node(viewer);
    const auto call = [&] { return client_.Call(&Client::Stub::BatchSuggestFriends, batch); };
    const auto reply = viewers.size() == 1 ? RetryOverload(call) : call();
    if (absl::IsResourceExhausted(reply.status()) && viewers.size() > 1) {
      RETURN_IF_ERROR(AskInParts(viewers.first(viewers.size() / 2), answers));
      return AskInParts(viewers.subspan(viewers.size() / 2), answers);
    }
    RETURN_IF_ERROR(reply.status());
    if (reply->responses_size() != batch.requests_size()) {
      return absl::InternalError("the server did not answer every request of a batch");
    }
    for (size_t i = 0; i < viewers.size(); ++i) {
      AppendSuggestions(listing_.format(), viewers[i], reply->responses(i), answers.text);
    }
    answers.wire_bytes += batch.ByteSizeLong() + reply->ByteSizeLong();
    return absl::OkStatus();
  }

  const Client& client_;
  const v1::SuggestFriendsRequest& request_;
  Listing& listing_;
  const uint64_t viewers_;
  uint64_t done_ = 0;
  size_t batch_size_ = 1;
  Progress progress_{"Answered", "node"};
  std::deque<std::future<absl::StatusOr<Answers>>> calls_;  // Last, so they end before the rest.
};

}  // namespace

absl::Status SuggestAll(const Client& client, const v1::SuggestFriendsRequest& request,
                        const ListingFlags& flags) {
  ASSIGN_OR_RETURN(Listing listing, Listing::Open(flags));
  if (!request.min_revision().empty()) {  // ListNodes cannot wait for it, and any other read can.
    v1::ScorePairsRequest wait;
    wait.set_min_revision(request.min_revision());
    RETURN_IF_ERROR(client.Call(&Client::Stub::ScorePairs, wait).status());
  }
  ASSIGN_OR_RETURN(Spool spool, Spool::Create());
  RETURN_IF_ERROR(client.Read(&Client::Stub::ListNodes, {}, [&](const v1::ListNodesResponse& part) {
    return spool.Append(part.SerializeAsString(), part.nodes_size());
  }));
  RETURN_IF_ERROR(spool.Rewind());
  return listing.Finish(Lister(client, request, listing, spool.total_items()).Run(spool));
}

}  // namespace mutuals::cli
