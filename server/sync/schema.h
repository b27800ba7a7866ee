// A config's tables as the database's catalog describes them at one moment.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/sync/config.h"
#include "server/sync/sql.h"

namespace mutuals::sync {

// The types that an id column may have. An id is its value as text.
enum class IdType { kInteger, kNumeric, kUuid, kText, kPaddedText, kEnum };

// A table, or one of its partitions or children.
struct Part {
  uint32_t oid = 0;
  // Qualified and quoted.
  std::string name;
  // pg_class.relkind
  char kind = 'r';
};

struct Table {
  Kind kind() const { return config->kind; }
  const std::string& name() const { return parts.front().name; }

  const TableConfig* config = nullptr;
  // The table itself, and then each parent before its children.
  std::vector<Part> parts;
  // One for each id column.
  std::vector<IdType> id_types;
};

struct Schema {
  // Null without [nodes].
  const Table* nodes() const { return config->nodes() ? &tables.front() : nullptr; }

  // Of every part.
  ArrayText Oids() const {
    ArrayText oids;
    for (const Table& table : tables) {
      for (const Part& part : table.parts) oids.Add(std::to_string(part.oid));
    }
    return oids;
  }

  const Config* config = nullptr;
  // One for each of the config's.
  std::vector<Table> tables;
  // Changes with anything that makes this description wrong, or that alters rows with no word in
  // the replication stream.
  std::string fingerprint;
  // Differs between servers, and between runs of one.
  std::string server_id;
  bool is_standby = false;
  bool is_slot_taken = false;
  // The tables of the publication that the config does not list.
  std::vector<uint32_t> unlisted_oids;
};

}  // namespace mutuals::sync
