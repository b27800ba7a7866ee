// A queue of records that takes little memory however long it is: each block of them goes to a
// temporary file once it is full. A short queue never touches the disk. Not thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "server/base/temporary_file.h"

namespace mutuals {

class Spool {
 public:
  // What the fields mean is up to the caller.
  struct Record {
    std::string_view first;
    std::string_view second;
    uint64_t number = 0;
    uint8_t tag = 0;
  };

  // A block is full once it reaches either of these.
  static constexpr size_t kBlockRecords = 1'000;
  static constexpr size_t kBlockBytes = 32 << 10;

  Spool() = default;
  // Spools may share a file, if one thread appends to them all.
  explicit Spool(std::shared_ptr<TemporaryFile> file) : file_(std::move(file)) {}

  bool empty() const { return blocks_.empty(); }
  uint64_t size() const { return size_; }

  absl::Status Append(const Record& record);
  // Puts the records of `other` after these.
  void Splice(Spool other);
  // Removes as many whole blocks from the front as fit both limits, and at least one.
  Spool TakeFront(size_t max_records, size_t max_bytes);

  // Reads every block into memory, so that the text of a record lasts as long as the spool.
  absl::Status Load();

  // Calls `visit`, whose error ends it, with each record. Its text lasts only for the call.
  template <typename Visitor>
  absl::Status ForEach(Visitor&& visit) const {
    std::string buffer;
    for (const Block& block : blocks_) {
      if (block.file) RETURN_IF_ERROR(block.ReadInto(buffer));
      const char* next = block.file ? buffer.data() : block.bytes.data();
      for (uint32_t i = 0; i < block.records; ++i) RETURN_IF_ERROR(visit(Decode(next)));
    }
    return absl::OkStatus();
  }

 private:
  struct Block {
    absl::Status ReadInto(std::string& buffer) const;

    // Null while the records are in `bytes`.
    std::shared_ptr<const TemporaryFile> file;
    std::string bytes;
    uint64_t offset = 0;
    uint32_t size = 0;
    uint32_t records = 0;
  };

  static uint64_t DecodeVarint(const char*& next) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const uint64_t byte = static_cast<uint8_t>(*next++);
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }

  static Record Decode(const char*& next) {
    const auto tag = static_cast<uint8_t>(*next++);
    const uint64_t number = DecodeVarint(next);
    const size_t first = DecodeVarint(next);
    const size_t second = DecodeVarint(next);
    const char* text = std::exchange(next, next + first + second);
    return {{text, first}, {text + first, second}, number, tag};
  }

  absl::Status WriteOut(Block& block);

  std::shared_ptr<TemporaryFile> file_;
  std::deque<Block> blocks_;
  uint64_t size_ = 0;
};

}  // namespace mutuals
