#include "server/transfer/suggest_all.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "server/base/input_file.h"
#include "server/base/limits.h"
#include "server/base/spool.h"
#include "server/client/call_window.h"
#include "server/client/retry.h"
#include "server/edgelist/node_reader.h"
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

  // The first text of each record is a viewer.
  absl::Status Run(const Spool& nodes) {
    viewers_ = nodes.size();
    RETURN_IF_ERROR(output_(rows_.Header()));
    RETURN_IF_ERROR(nodes.ForEach([&](const Spool::Record& node) {
      batch_.emplace_back(node.first);
      return batch_.size() >= batch_size_ ? StartCall() : absl::OkStatus();
    }));
    if (!batch_.empty()) RETURN_IF_ERROR(StartCall());
    while (!calls_.empty()) RETURN_IF_ERROR(FinishOldestCall());
    return absl::OkStatus();
  }

 private:
  absl::Status StartCall() {
    calls_.Start([this, viewers = std::exchange(batch_, {})] { return Ask(viewers); });
    return calls_.full() ? FinishOldestCall() : absl::OkStatus();
  }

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
  std::vector<std::string> batch_;
  size_t batch_size_ = 1;
  // Last, so that its calls end before what they use.
  client::CallWindow<absl::StatusOr<Answers>> calls_{kCallsInFlight};
};

absl::Status QueueFromServer(const client::Client& client, const std::string& min_revision,
                             Spool& nodes) {
  v1::ListNodesRequest request;
  request.set_min_revision(min_revision);
  return client.Read(&client::Stub::ListNodes, request, [&](const v1::ListNodesResponse& part) {
    for (const std::string& node : part.nodes()) RETURN_IF_ERROR(nodes.Append({node}));
    return absl::OkStatus();
  });
}

absl::Status QueueFromFile(const ViewerFile& viewers, Spool& nodes) {
  ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(viewers.path));
  const auto add = [&](const edgelist::NodeRow& row) { return nodes.Append({row.id}); };
  // Nothing is stored, so a strange id does no harm, while one that is dropped loses its answer.
  const edgelist::ReadOptions options{
      .header = viewers.header, .comments = false, .verbatim = true};
  return edgelist::ReadNodes(file.stream(), edgelist::NodeTable::kIds, options, add).status();
}

}  // namespace

absl::Status SuggestAll(const client::Client& client, const v1::SuggestFriendsRequest& request,
                        const std::optional<ViewerFile>& viewers, edgelist::Format format,
                        LineSink output, ProgressFn progress) {
  Spool nodes;
  RETURN_IF_ERROR(viewers
                      ? Annotate(InputFile::NameOf(viewers->path), QueueFromFile(*viewers, nodes))
                      : QueueFromServer(client, request.min_revision(), nodes));
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  const SuggestionRows rows{.format = format, .with_groups = stats.group_count() > 0};
  return BatchSuggester(client, request, rows, output, progress).Run(nodes);
}

}  // namespace mutuals::transfer
