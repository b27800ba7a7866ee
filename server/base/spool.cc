#include "server/base/spool.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <iterator>

namespace mutuals {

absl::Status Spool::Append(const Record& record) {
  if (blocks_.empty() || blocks_.back().file) blocks_.emplace_back();
  Block& block = blocks_.back();

  constexpr size_t kMostHeaderBytes = 1 + 3 * 10;
  const size_t needed = block.size + kMostHeaderBytes + record.first.size() + record.second.size();
  if (needed > block.bytes.size()) block.bytes.resize(needed + block.size / 2);
  auto* const start = reinterpret_cast<uint8_t*>(block.bytes.data());
  uint8_t* out = start + block.size;
  *out++ = record.tag;
  for (const uint64_t value : {record.number, record.first.size(), record.second.size()}) {
    out = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, out);
  }
  for (const std::string_view text : {record.first, record.second}) {
    out += text.copy(reinterpret_cast<char*>(out), text.size());
  }
  block.size = out - start;
  ++block.records;
  ++size_;
  const bool is_full = block.records >= kBlockRecords || block.size >= kBlockBytes;
  return is_full ? WriteOut(block) : absl::OkStatus();
}

void Spool::Splice(Spool other) {
  std::ranges::move(other.blocks_, std::back_inserter(blocks_));
  size_ += other.size_;
}

Spool Spool::TakeFront(size_t max_records, size_t max_bytes) {
  Spool front;
  for (size_t bytes = 0; !blocks_.empty(); blocks_.pop_front()) {
    Block& block = blocks_.front();
    bytes += block.size;
    if (!front.empty() && (front.size_ + block.records > max_records || bytes > max_bytes)) break;
    front.size_ += block.records;
    front.blocks_.push_back(std::move(block));
  }
  size_ -= front.size_;
  return front;
}

absl::Status Spool::Load() {
  for (Block& block : blocks_) {
    if (!block.file) continue;
    RETURN_IF_ERROR(block.ReadInto(block.bytes));
    block.file = nullptr;
  }
  return absl::OkStatus();
}

absl::Status Spool::Block::ReadInto(std::string& buffer) const {
  buffer.resize(size);
  return file->Read(offset, buffer);
}

absl::Status Spool::WriteOut(Block& block) {
  if (!file_) file_ = std::make_shared<TemporaryFile>();
  ASSIGN_OR_RETURN(block.offset, file_->Append({block.bytes.data(), block.size}));
  block.file = file_;
  std::string().swap(block.bytes);
  return absl::OkStatus();
}

}  // namespace mutuals
