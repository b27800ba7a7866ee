#include "server/engine/snapshot.h"

#include <absl/container/flat_hash_map.h>
#include <hwy/contrib/sort/vqsort.h>
#include <zlib.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/base/relations.h"
#include "server/engine/stored_timeline.h"
#include "server/engine/tuned_model.h"
#include "server/store/blob.h"

namespace mutuals::engine {
namespace {

using graph::Direction;
using graph::Node;
using graph::Relation;

// Each makes a chunk of a few hundred KiB, which a store writes in about a millisecond.
constexpr size_t kIdBytesPerChunk = 256 << 10;
constexpr size_t kMembersPerChunk = 128 << 10;
constexpr int kHistoriesPerChunk = 8 << 10;

// Lists lie scattered in memory, so each is fetched this many nodes early.
constexpr Node kListsAhead = 8;

uint32_t ExtendCrc(uint32_t crc, std::string_view blob) {
  return crc32_z(crc, reinterpret_cast<const Bytef*>(blob.data()), blob.size());
}

absl::Status Damaged(std::string_view what) {
  return Error(Code::kDataLoss, "the snapshot {}", what);
}

bool AnyWithdrawn(const graph::View& view) {
  for (Node node = 0; node < view.node_limit(); ++node) {
    if (graph::SettingsOf(view.In(node)).withdrawn) return true;
  }
  return false;
}

store::Format FormatOf(const State& state) {
  const graph::View& view = *state.view;
  const auto has_as_of = [](const auto& entry) { return entry.second.as_of.has_value(); };
  const bool original = view.labels().columns().empty() && view.policy() == graph::Policy() &&
                        view.counts().of(Relation::kPending) == 0 &&
                        view.counts().of(Relation::kSnooze) == 0 && view.counts().groups == 0 &&
                        view.timeline().empty() && std::ranges::none_of(*state.feeds, has_as_of) &&
                        !AnyWithdrawn(view);
  return original ? store::Format::kOriginal : store::Format::kAudience;
}

bool HasUntils(Relation relation, Direction direction) {
  return relation == Relation::kSnooze && direction == Direction::kOutgoing;
}

class Encoder {
 public:
  Encoder(const graph::View& view, store::Format format, const store::BlobSink& sink,
          stored::Manifest& manifest)
      : view_(view), format_(format), sink_(sink), manifest_(manifest) {}

  absl::Status EncodeNodes() {
    for (Node node = 0; node < view_.node_limit(); ++node) {
      if (!view_.InUse(node) && !view_.IsGroup(node)) continue;
      stored::Nodes& nodes = *chunk_.mutable_nodes();
      nodes.add_numbers(node);
      nodes.add_id_lengths(view_.Id(node).size());
      nodes.mutable_ids()->append(view_.Id(node));
      const graph::Visibility visibility = graph::SettingsOf(view_.In(node));
      if (!visibility.suggestible) nodes.add_not_suggestible(node);
      if (!visibility.usable_as_mutual) nodes.add_not_usable_as_mutual(node);
      if (visibility.withdrawn) nodes.add_withdrawn(node);
      if (view_.IsGroup(node)) nodes.add_groups(node);
      if (nodes.ids().size() >= kIdBytesPerChunk) RETURN_IF_ERROR(Flush());
    }
    return Flush();
  }

  absl::Status EncodeLists(Relation relation, Direction direction) {
    for (Node node = 0; node < view_.node_limit(); ++node) {
      if (node + kListsAhead < view_.node_limit()) {
        view_.Links(node + kListsAhead, relation, direction).Prefetch();
      }
      members_.clear();
      view_.Links(node, relation, direction).ForEachRun([&](std::span<const Node> run) {
        members_.insert(members_.end(), run.begin(), run.end());
      });
      if (members_.size() > 1) sort_(members_.data(), members_.size(), hwy::SortAscending());

      for (std::span<const Node> rest = members_; !rest.empty();) {
        stored::Lists& lists = *chunk_.mutable_lists();
        lists.set_relation(InfoOf(relation).stored);
        lists.set_incoming(direction == Direction::kIncoming);
        const auto part = rest.first(std::min(rest.size(), kMembersPerChunk - lists.gaps_size()));
        rest = rest.subspan(part.size());
        lists.add_owners(node);
        lists.add_lengths(part.size());
        lists.mutable_gaps()->Reserve(kMembersPerChunk);
        std::adjacent_difference(part.begin(), part.end(),
                                 lists.mutable_gaps()->AddNAlreadyReserved(part.size()));
        for (const Node member : HasUntils(relation, direction) ? part : part.first(0)) {
          lists.add_untils(view_.snooze_times().Until({node, member}).time_since_epoch().count());
        }
        if (lists.gaps_size() == kMembersPerChunk) RETURN_IF_ERROR(Flush());
      }
    }
    return Flush();
  }

  absl::Status EncodeLabels(const graph::LabelColumn& column) {
    for (Node node = 0; node < view_.node_limit();) {
      absl::flat_hash_map<graph::ValueId, uint32_t> indexes;
      Node previous = 0;
      for (size_t bytes = 0; node < view_.node_limit() && bytes < kIdBytesPerChunk; ++node) {
        if (column[node] == graph::kNoValue) continue;
        stored::Labels& labels = *chunk_.mutable_labels();
        if (indexes.empty()) labels.set_key(column.key());
        const auto [entry, is_new] = indexes.try_emplace(column[node], indexes.size());
        if (is_new) bytes += labels.add_values()->assign(column.Text(column[node])).size();
        labels.add_gaps(node - std::exchange(previous, node));
        labels.add_value_indexes(entry->second);
        bytes += 2;
      }
      RETURN_IF_ERROR(Flush());
    }
    return absl::OkStatus();
  }

  absl::Status EncodeTimeline() {
    const graph::Timeline& timeline = view_.timeline();
    manifest_.set_clock(timeline.clock());
    manifest_.set_journal_floor(timeline.journal().floor());
    for (Node node = 0; node < view_.node_limit(); ++node) {
      if (timeline[node] == graph::Activity()) continue;
      Append(node, timeline[node], *chunk_.mutable_activities());
      if (chunk_.activities().nodes_size() == kHistoriesPerChunk) RETURN_IF_ERROR(Flush());
    }
    RETURN_IF_ERROR(Flush());
    for (const graph::Journal::Entry& entry : view_.DatedEdges()) {
      Append(entry, *chunk_.mutable_journal());
      if (2 * chunk_.journal().times_size() == kHistoriesPerChunk) RETURN_IF_ERROR(Flush());
    }
    return Flush();
  }

 private:
  absl::Status Flush() {
    if (chunk_.content_case() == stored::Chunk::CONTENT_NOT_SET) return absl::OkStatus();
    const std::string blob = store::EncodeBlob(chunk_, format_);
    chunk_.Clear();
    manifest_.set_chunk_count(manifest_.chunk_count() + 1);
    manifest_.set_chunks_crc(ExtendCrc(manifest_.chunks_crc(), blob));
    return sink_(blob);
  }

  const graph::View& view_;
  const store::Format format_;
  const store::BlobSink& sink_;
  stored::Manifest& manifest_;
  stored::Chunk chunk_;
  std::vector<Node> members_;
  hwy::Sorter sort_;
};

}  // namespace

absl::StatusOr<std::string> EncodeSnapshot(const State& state, const store::BlobSink& sink) {
  const graph::View& view = *state.view;
  stored::Manifest manifest;
  *manifest.mutable_position() = ToStored(state.position);
  manifest.set_follows(view.kind() == graph::Kind::kFollows);
  manifest.set_node_limit(view.node_limit());
  for (const auto& [name, feed] : *state.feeds) {
    *manifest.add_feeds() = ToStored(name, feed);
  }
  if (state.model) *manifest.mutable_model() = state.model->record;
  if (view.policy() != graph::Policy()) *manifest.mutable_policy() = ToStored(view.policy());
  for (const Epoch& epoch : *state.epochs) *manifest.add_epochs() = ToStored(epoch);

  const store::Format format = FormatOf(state);
  Encoder encoder(view, format, sink, manifest);
  RETURN_IF_ERROR(encoder.EncodeNodes());
  for (const Relation relation : graph::kRelations) {
    if (view.counts().of(relation) == 0) continue;
    RETURN_IF_ERROR(encoder.EncodeLists(relation, Direction::kOutgoing));
    if (graph::IsSymmetric(view.kind(), relation)) continue;
    RETURN_IF_ERROR(encoder.EncodeLists(relation, Direction::kIncoming));
  }
  for (const auto& column : view.labels().columns()) RETURN_IF_ERROR(encoder.EncodeLabels(*column));
  if (!view.timeline().empty()) RETURN_IF_ERROR(encoder.EncodeTimeline());
  return store::EncodeBlob(manifest, format);
}

absl::Status SaveSnapshot(const State& state, store::Store& store,
                          const std::function<bool()>& may_go_on) {
  ASSIGN_OR_RETURN(const auto writer, store.BeginSnapshot());
  const auto add_chunk = [&](std::string_view blob) {
    return may_go_on() ? writer->AddChunk(blob) : absl::CancelledError("the snapshot was put off");
  };
  ASSIGN_OR_RETURN(const std::string manifest, EncodeSnapshot(state, add_chunk));
  return writer->Commit(state.position, manifest);
}

absl::Status SnapshotDecoder::ReadManifest(std::string_view blob) {
  RETURN_IF_ERROR(Annotate("the snapshot's manifest", store::DecodeBlob(blob, manifest_)));
  if (manifest_.node_limit() > graph::kMaxNodes) return Damaged("has too many nodes");
  loader_.emplace(manifest_.follows() ? graph::Kind::kFollows : graph::Kind::kFriends,
                  manifest_.node_limit());
  loader_->SetClock(manifest_.clock(), manifest_.journal_floor());
  return absl::OkStatus();
}

absl::Status SnapshotDecoder::ReadChunk(std::string_view blob) {
  RETURN_IF_ERROR(Annotate("a chunk of the snapshot", store::DecodeBlob(blob, chunk_)));
  ++chunk_count_;
  crc_ = ExtendCrc(crc_, blob);
  const bool valid = chunk_.has_nodes()        ? AddNodes(chunk_.nodes())
                     : chunk_.has_labels()     ? AddLabels(chunk_.labels())
                     : chunk_.has_activities() ? Load(chunk_.activities(), *loader_)
                     : chunk_.has_journal()    ? Load(chunk_.journal(), *loader_)
                                               : AddLists(chunk_.lists());
  return valid ? absl::OkStatus() : Damaged("has a chunk that does not fit the others");
}

absl::StatusOr<std::unique_ptr<StateMachine>> SnapshotDecoder::Finish() && {
  if (chunk_count_ != manifest_.chunk_count() || crc_ != manifest_.chunks_crc()) {
    return Damaged("does not have the chunks that its manifest lists");
  }
  loader_->SetPolicy(FromStored(manifest_.policy()));
  std::unique_ptr<graph::Graph> graph = CloseList() ? std::move(*loader_).Finish() : nullptr;
  if (!graph) return Damaged("has lists that contradict each other");
  return std::make_unique<StateMachine>(std::move(graph), manifest_);
}

bool SnapshotDecoder::AddNodes(const stored::Nodes& nodes) {
  if (nodes.numbers_size() != nodes.id_lengths_size()) return false;
  std::string_view ids = nodes.ids();
  for (int i = 0; i < nodes.numbers_size(); ++i) {
    const Node node = nodes.numbers(i);
    const std::string_view id = ids.substr(0, nodes.id_lengths(i));
    ids.remove_prefix(id.size());
    const graph::Visibility visibility = {
        !std::ranges::binary_search(nodes.not_suggestible(), node),
        !std::ranges::binary_search(nodes.not_usable_as_mutual(), node),
        std::ranges::binary_search(nodes.withdrawn(), node)};
    const bool is_group = std::ranges::binary_search(nodes.groups(), node);
    if (!(is_group ? loader_->AddGroup(node, id) : loader_->AddNode(node, id, visibility)))
      return false;
  }
  return true;
}

bool SnapshotDecoder::AddLists(const stored::Lists& lists) {
  const RelationInfo* info = FindRelation(&RelationInfo::stored, lists.relation());
  if (info == nullptr || lists.owners_size() != lists.lengths_size()) return false;
  std::span<const uint32_t> gaps(lists.gaps().data(), lists.gaps_size());
  int next_until = 0;
  for (int i = 0; i < lists.owners_size(); ++i) {
    const OpenList list = {info->relation,
                           lists.incoming() ? Direction::kIncoming : Direction::kOutgoing,
                           lists.owners(i)};
    const size_t length = lists.lengths(i);
    if (length > gaps.size() || (list != open_ && !CloseList())) return false;
    open_ = list;
    members_.resize(members_.size() + length);
    std::partial_sum(gaps.begin(), gaps.begin() + length, members_.end() - length);
    gaps = gaps.subspan(length);
    if (!HasUntils(list.relation, list.direction)) continue;
    if (lists.untils_size() != lists.gaps_size()) return false;
    for (const Node member : std::span(members_).last(length)) {
      const graph::Time until(graph::Duration(lists.untils(next_until++)));
      if (!loader_->SetSnoozeTime({list.owner, member}, until)) return false;
    }
  }
  return true;
}

bool SnapshotDecoder::AddLabels(const stored::Labels& labels) {
  if (labels.gaps_size() != labels.value_indexes_size()) return false;
  Node node = 0;
  for (int i = 0; i < labels.gaps_size(); ++i) {
    node += labels.gaps(i);
    const uint32_t index = labels.value_indexes(i);
    if (std::cmp_greater_equal(index, labels.values_size()) ||
        !loader_->SetLabel(node, {labels.key(), labels.values(index)})) {
      return false;
    }
  }
  return true;
}

bool SnapshotDecoder::CloseList() {
  const bool valid =
      !open_ || loader_->SetList(open_->relation, open_->direction, open_->owner, members_);
  members_.clear();
  return valid;
}

}  // namespace mutuals::engine
