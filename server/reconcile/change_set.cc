#include "server/reconcile/change_set.h"

#include <algorithm>

#include "server/base/limits.h"
#include "server/base/relations.h"

// A record's tag holds the phase above the kind. A change to a pair keeps the two ids and the time.
// A change to a node keeps the id and the encoded message.
namespace mutuals::reconcile {
namespace {

using graph::Relation;

constexpr int kKindBits = 5;
// About 50 ms of work for a server.
constexpr size_t kWritesAtOnce = 8;

constexpr auto kRelationByKind = [] {
  std::array<std::optional<Relation>, 1 << kKindBits> relations;
  for (const RelationInfo& info : kRelationTable) {
    relations[info.api_link] = relations[info.api_unlink] = std::optional(info.relation);
  }
  relations[v1::Change::kRetractEdge] = std::optional(Relation::kEdge);
  return relations;
}();

}  // namespace

Phase Change::phase() const { return static_cast<Phase>(record_.tag >> kKindBits); }

v1::Change::KindCase Change::kind() const {
  return static_cast<v1::Change::KindCase>(record_.tag & ((1 << kKindBits) - 1));
}

std::optional<Relation> Change::relation() const { return kRelationByKind[kind()]; }

void Change::Encode(client::RequestEncoder& encoder) const {
  if (!relation()) return encoder.AddChange(record_.second);
  client::RequestEncoder::Pair pair = {record_.first, record_.second};
  if (record_.number != 0) pair.time = absl::FromUnixMicros(record_.number);
  encoder.AddChange(kind(), pair);
}

absl::Status ChangeSet::Link(Relation relation, std::string_view source, std::string_view target,
                             graph::Time time) {
  const RelationInfo& info = InfoOf(relation);
  return Append(info.protective ? Phase::kProtect : Phase::kAdd, info.api_link,
                {source, target, static_cast<uint64_t>(time.time_since_epoch().count())});
}

absl::Status ChangeSet::Unlink(Relation relation, std::string_view source, std::string_view target,
                               Cooldown cooldown) {
  const RelationInfo& info = InfoOf(relation);
  const bool retracts = relation == Relation::kEdge && cooldown == Cooldown::kNone;
  return Append(info.protective ? Phase::kRelease : Phase::kRemove,
                retracts ? v1::Change::kRetractEdge : info.api_unlink, {source, target});
}

absl::Status ChangeSet::ChangeNode(Phase phase, std::string_view node, const v1::Change& change) {
  return Append(phase, change.kind_case(), {node, change.SerializeAsString()});
}

absl::Status ChangeSet::Add(const Change& change) {
  return Append(change.phase(), change.kind(), change.record_);
}

absl::Status ChangeSet::Append(Phase phase, v1::Change::KindCase kind, Spool::Record record) {
  record.tag = static_cast<int>(phase) << kKindBits | kind;
  return phases_[static_cast<size_t>(phase)].Append(record);
}

void ChangeSet::Splice(ChangeSet other) {
  for (size_t i = 0; i < phases_.size(); ++i) phases_[i].Splice(std::move(other.phases_[i]));
}

ChangeSet ChangeSet::TakeAll() {
  ChangeSet all;
  for (size_t i = 0; i < phases_.size(); ++i)
    all.phases_[i] = phases_[i].TakeFront(SIZE_MAX, SIZE_MAX);
  return all;
}

uint64_t ChangeSet::size() const {
  uint64_t changes = 0;
  for (const Spool& phase : phases_) changes += phase.size();
  return changes;
}

bool ChangeSet::empty(Phase end) const {
  return std::ranges::all_of(std::span(phases_).first(static_cast<size_t>(end)), &Spool::empty);
}

Spool ChangeSet::TakeWrite(Phase end) {
  Spool write;
  for (Spool& phase : std::span(phases_).first(static_cast<size_t>(end))) {
    const size_t room = limits::kChangesPerWrite - write.size();
    if (room < Spool::kBlockRecords) break;
    write.Splice(phase.TakeFront(room, client::kAimedBytesPerWrite));
    if (!phase.empty()) break;
  }
  return write;
}

std::vector<Spool> ChangeSet::TakeWritesOfOnePhase(Phase end) {
  const auto first = std::ranges::find_if_not(phases_, &Spool::empty) - phases_.begin();
  end = std::min(static_cast<Phase>(first + 1), end);
  std::vector<Spool> writes;
  while (writes.size() < kWritesAtOnce && !empty(end)) writes.push_back(TakeWrite(end));
  return writes;
}

absl::Status Encode(const Spool& changes, client::RequestEncoder& encoder) {
  return changes.ForEach([&](const Spool::Record& record) {
    Change(record).Encode(encoder);
    return absl::OkStatus();
  });
}

}  // namespace mutuals::reconcile
