#include "server/transfer/suggest_all.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "server/base/input_file.h"
#include "server/base/limits.h"
#include "server/client/call_window.h"
#include "server/client/retry.h"
#include "server/edgelist/node_reader.h"
#include "server/transfer/disk_queue.h"
#include "server/transfer/suggestion_rows.h"

namespace mutuals::transfer {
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

// Asks for the viewers in batches, each sized by how long the latest answers were.
class BatchSuggester {
 public:
  BatchSuggester(const client::Client& client, const v1::SuggestFriendsRequest& request,
                 SuggestionRows rows, LineSink output, ProgressFn progress)
      : client_(client), request_(request), rows_(rows), output_(output), progress_(progress) {}

  // Each record of `nodes` is a ListNodesResponse.
  absl::Status Run(DiskQueue& nodes) {
    viewers_ = nodes.total_items();
    RETURN_IF_ERROR(output_(rows_.Header()));
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<DiskQueue::Record> record, nodes.Next());
      if (!record) break;
      v1::ListNodesResponse part;
      if (!part.ParseFromString(record->bytes))
        return absl::DataLossError("a temporary file is damaged");
      for (auto first = part.nodes().begin(); first != part.nodes().end();) {
        const auto last = first + std::min<ptrdiff_t>(batch_size_, part.nodes().end() - first);
        calls_.Start(
            [this, viewers = std::vector<std::string>(first, last)] { return Ask(viewers); });
        first = last;
        if (calls_.full()) RETURN_IF_ERROR(FinishOldestCall());
      }
    }
    while (!calls_.empty()) RETURN_IF_ERROR(FinishOldestCall());
    return absl::OkStatus();
  }

 private:
  absl::Status FinishOldestCall() {
    ASSIGN_OR_RETURN(const Answers answers, calls_.AwaitOldest());
    batch_size_ = std::clamp<size_t>(kAimedBytesPerCall * answers.viewers / answers.wire_bytes, 1,
                                     limits::kRequestsPerBatch);
    RETURN_IF_ERROR(output_(answers.text));
    done_ += answers.viewers;
    progress_(done_, done_ / static_cast<double>(viewers_));
    return absl::OkStatus();
  }

  // Runs on a thread of `calls_`, as does AskInParts.
  absl::StatusOr<Answers> Ask(const std::vector<std::string>& viewers) const {
    Answers answers{.viewers = viewers.size()};
    RETURN_IF_ERROR(AskInParts(viewers, answers));
    return answers;
  }

  // Halves a batch that is refused as too much, whether for its reply or for the server's load.
  absl::Status AskInParts(std::span<const std::string> viewers, Answers& answers) const {
    v1::BatchSuggestFriendsRequest batch;
    for (const std::string& viewer : viewers) (*batch.add_requests() = request_).set_node(viewer);
    const auto call = [&] { return client_.Call(&client::Stub::BatchSuggestFriends, batch); };
    const auto reply = viewers.size() == 1 ? client::RetryOverload(call) : call();
    if (absl::IsResourceExhausted(reply.status()) && viewers.size() > 1) {
      RETURN_IF_ERROR(AskInParts(viewers.first(viewers.size() / 2), answers));
      return AskInParts(viewers.subspan(viewers.size() / 2), answers);
    }
    RETURN_IF_ERROR(reply.status());
    if (reply->responses_size() != batch.requests_size()) {
      return absl::InternalError("the server did not answer every request of a batch");
    }
    for (size_t i = 0; i < viewers.size(); ++i) {
      rows_.Append(viewers[i], reply->responses(i), answers.text);
    }
    answers.wire_bytes += batch.ByteSizeLong() + reply->ByteSizeLong();
    return absl::OkStatus();
  }

  const client::Client& client_;
  const v1::SuggestFriendsRequest& request_;
  const SuggestionRows rows_;
  const LineSink output_;
  const ProgressFn progress_;
  uint64_t viewers_ = 0;
  uint64_t done_ = 0;
  size_t batch_size_ = 1;
  // Last, so that its calls end before what they use.
  client::CallWindow<absl::StatusOr<Answers>> calls_{kCallsInFlight};
};

absl::Status Queue(const v1::ListNodesResponse& part, DiskQueue& nodes) {
  return nodes.Append(part.SerializeAsString(), part.nodes_size());
}

absl::Status QueueFromFile(const ViewerFile& viewers, DiskQueue& nodes) {
  ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(viewers.path));
  v1::ListNodesResponse part;
  const auto add = [&](const edgelist::NodeRow& row) {
    part.add_nodes(std::string(row.id));
    return part.nodes_size() == limits::kPageSize ? Queue(std::exchange(part, {}), nodes)
                                                  : absl::OkStatus();
  };
  // Nothing is stored, so a strange id does no harm, while one that is dropped loses its answer.
  const edgelist::ReadOptions options{
      .header = viewers.header, .comments = false, .verbatim = true};
  RETURN_IF_ERROR(
      edgelist::ReadNodes(file.stream(), edgelist::NodeTable::kIds, options, add).status());
  return part.nodes().empty() ? absl::OkStatus() : Queue(part, nodes);
}

}  // namespace

absl::Status SuggestAll(const client::Client& client, const v1::SuggestFriendsRequest& request,
                        const std::optional<ViewerFile>& viewers, edgelist::Format format,
                        LineSink output, ProgressFn progress) {
  if (!request.min_revision().empty()) {  // ListNodes cannot wait for it, and any other read can.
    v1::ScorePairsRequest wait;
    wait.set_min_revision(request.min_revision());
    RETURN_IF_ERROR(client.Call(&client::Stub::ScorePairs, wait).status());
  }
  ASSIGN_OR_RETURN(DiskQueue nodes, DiskQueue::Create());
  if (viewers) {
    RETURN_IF_ERROR(Annotate(InputFile::NameOf(viewers->path), QueueFromFile(*viewers, nodes)));
  } else {
    const auto queue = [&](const v1::ListNodesResponse& part) { return Queue(part, nodes); };
    RETURN_IF_ERROR(client.Read(&client::Stub::ListNodes, {}, queue));
  }
  RETURN_IF_ERROR(nodes.Rewind());
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  const SuggestionRows rows{.format = format, .with_groups = stats.group_count() > 0};
  return BatchSuggester(client, request, rows, output, progress).Run(nodes);
}

}  // namespace mutuals::transfer
