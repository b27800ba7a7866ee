#include "server/sync/key_decoder.h"

#include <algorithm>
#include <array>

// The formats are those of "Logical Replication Message Formats" in PostgreSQL's manual.
namespace mutuals::sync {
namespace {

using Cause = Key::Cause;
using Ids = std::array<std::string_view, 2>;

void ReadValues(WireReader& message, std::vector<std::optional<std::string_view>>& values) {
  values.resize(message.Read<uint16_t>());
  for (std::optional<std::string_view>& value : values) {
    const char form = message.Read<char>();
    value = form == 't' ? message.Bytes(message.Read<uint32_t>()) : std::string_view();
    if (form == 'u') value.reset();
  }
}

// A cast to text, which is how the queries read an id, drops the padding.
std::string_view AsId(std::string_view value, IdType type) {
  return type == IdType::kPaddedText ? value.substr(0, value.find_last_not_of(' ') + 1) : value;
}

}  // namespace

void KeyDecoder::SetSchema(std::shared_ptr<const Schema> schema) {
  schema_ = std::move(schema);
  for (auto& [oid, relation] : relations_) FindUses(oid, relation);
}

absl::StatusOr<std::optional<uint64_t>> KeyDecoder::Decode(WireReader& message, Spool& keys) {
  switch (const char type = message.Read<char>()) {
    case 'B':
      message.Bytes(16);  // The commit's place and time.
      xid_ = message.Read<uint32_t>();
      break;
    case 'C':
      message.Bytes(9);  // Flags, and where the commit starts.
      return std::optional(message.Read<uint64_t>());
    case 'R':
      ReadRelation(message);
      break;
    case 'I':
    case 'U':
    case 'D':
      RETURN_IF_ERROR(ReadRowChange(type, message, keys));
      break;
    case 'T':
      RETURN_IF_ERROR(ReadTruncation(message, keys));
      break;
    default:  // Types and origins.
      break;
  }
  return std::optional<uint64_t>();
}

void KeyDecoder::ReadRelation(WireReader& message) {
  const auto oid = message.Read<uint32_t>();
  message.String();  // Its schema, name and kind of identity.
  message.String();
  message.Bytes(1);
  Relation& relation = relations_[oid];
  relation.columns.resize(message.Read<uint16_t>());
  for (Column& column : relation.columns) {
    column.is_identity = (message.Read<uint8_t>() & 1) != 0;
    column.name = message.String();
    message.Bytes(8);  // Its type.
  }
  FindUses(oid, relation);
}

void KeyDecoder::FindUses(uint32_t oid, Relation& relation) const {
  relation.uses.clear();
  for (const Table& table : schema_->tables) {
    if (std::ranges::count(table.parts, oid, &Part::oid) == 0) continue;
    Use use = {&table, RowReader(*table.config), {}, /*has_old_ids=*/true};
    for (const std::string& name : table.config->id_columns) {
      const auto column = std::ranges::find(relation.columns, name, &Column::name);
      if (column == relation.columns.end()) break;
      use.columns.push_back(column - relation.columns.begin());
      use.has_old_ids &= column->is_identity;
    }
    if (use.columns.size() < table.id_types.size()) use.columns.clear();
    relation.uses.push_back(std::move(use));
  }
}

absl::Status KeyDecoder::ReadRowChange(char action, WireReader& message, Spool& keys) {
  const auto oid = message.Read<uint32_t>();
  Relation& relation = relations_[oid];
  old_row_.clear();
  new_row_.clear();
  const bool starts_with_new = message.Read<char>() == 'N';
  ReadValues(message, starts_with_new ? new_row_ : old_row_);
  if (action == 'U' && !starts_with_new) {
    message.Bytes(1);
    ReadValues(message, new_row_);
  }
  // A partition that is newer than the schema.
  if (relation.uses.empty() && std::ranges::count(schema_->unlisted_oids, oid) == 0) {
    return Key{.cause = Cause::kUnknownTable, .xid = xid_}.AppendTo(keys);
  }
  for (Use& use : relation.uses) RETURN_IF_ERROR(AddKeys(use, /*had_row=*/action != 'I', keys));
  return absl::OkStatus();
}

absl::Status KeyDecoder::AddKeys(Use& use, bool had_row, Spool& keys) {
  const Kind kind = use.table->kind();
  if (use.columns.empty() || (had_row && !use.has_old_ids)) {
    RETURN_IF_ERROR(
        (Key{.kind = kind, .cause = Cause::kUnidentifiedRow, .xid = xid_}.AppendTo(keys)));
  }
  Ids old_ids;
  Ids new_ids;
  for (size_t i = 0; i < use.columns.size(); ++i) {
    const size_t column = use.columns[i];
    const IdType type = use.table->id_types[i];
    if (column < old_row_.size()) old_ids[i] = AsId(old_row_[column].value_or(""), type);
    if (column < new_row_.size()) new_ids[i] = AsId(new_row_[column].value_or(old_ids[i]), type);
  }
  const bool is_new_user = kind == Kind::kNodes && !had_row;
  const Cause cause = is_new_user ? Cause::kRecheckWithPairs : Cause::kStreamed;
  for (const Ids* ids : {&old_ids, &new_ids}) {
    if (ids == &old_ids && old_ids == new_ids) continue;
    if (const auto usable = use.reader.ToIds((*ids)[0], (*ids)[1])) {
      RETURN_IF_ERROR((Key{kind, usable->first, usable->second, cause, xid_}.AppendTo(keys)));
    } else if (ids == &new_ids && !new_row_.empty()) {
      skipped_rows_.Add();
    }
  }
  return absl::OkStatus();
}

absl::Status KeyDecoder::ReadTruncation(WireReader& message, Spool& keys) {
  auto count = message.Read<uint32_t>();
  message.Bytes(1);  // CASCADE and RESTART IDENTITY.
  for (; count > 0 && message.ok(); --count) {
    for (const Use& use : relations_[message.Read<uint32_t>()].uses) {
      const Key key = {.kind = use.table->kind(), .cause = Cause::kTruncated, .xid = xid_};
      RETURN_IF_ERROR(key.AppendTo(keys));
    }
  }
  return absl::OkStatus();
}

}  // namespace mutuals::sync
