#include "server/cli/import_spool.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <google/protobuf/wire_format_lite.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "mutuals/v1/mutuals.pb.h"
#include "server/base/limits.h"
#include "server/cli/progress.h"

namespace mutuals::cli {
namespace {

using edgelist::Relation;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedOutputStream;

// Writes the wire format by hand, straight from the reader's buffer. The generated classes would
// build a message and two strings for every pair, only to serialize them at once.
class RequestEncoder {
 public:
  explicit RequestEncoder(Relation relation) : relation_(relation) {}

  void Add(const edgelist::Pair& pair) {
    const size_t edge_size = FieldSize(pair.source.size()) + FieldSize(pair.target.size());
    if (relation_ == Relation::kEdge) {
      OpenField(v1::AddEdgesRequest::kEdgesFieldNumber, edge_size);
    } else {
      OpenField(v1::WriteRequest::kChangesFieldNumber, FieldSize(edge_size));
      OpenField(relation_ == Relation::kBlock ? +v1::Change::kBlockFieldNumber
                                              : +v1::Change::kDismissFieldNumber,
                edge_size);
    }
    AddText(v1::Edge::kSourceFieldNumber, pair.source);
    AddText(v1::Edge::kTargetFieldNumber, pair.target);
    ++pairs_;
  }

  bool full() const { return pairs_ == limits::kChangesPerWrite; }

  absl::Status FlushTo(Spool& spool) {
    if (pairs_ == 0) return absl::OkStatus();
    const size_t size = std::exchange(end_, buffer_.get()) - buffer_.get();
    return spool.Append({reinterpret_cast<char*>(buffer_.get()), size}, std::exchange(pairs_, 0));
  }

 private:
  // Two ids, and four fields with a byte of tag and up to two of length.
  static constexpr size_t kMostBytesPerPair = 2 * limits::kIdBytes + 4 * 3;
  static_assert(kMostBytesPerPair * limits::kChangesPerWrite <= limits::kRequestBytes);

  static size_t FieldSize(size_t content) {
    return 1 + WireFormatLite::LengthDelimitedSize(content);
  }

  void OpenField(int number, size_t size) {
    uint8_t* const tag_end =
        WireFormatLite::WriteTagToArray(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED, end_);
    end_ = CodedOutputStream::WriteVarint32ToArray(size, tag_end);
  }

  void AddText(int number, std::string_view text) {
    OpenField(number, text.size());
    end_ = std::copy(text.begin(), text.end(), end_);
  }

  Relation relation_;
  std::unique_ptr<uint8_t[]> buffer_ =
      std::make_unique_for_overwrite<uint8_t[]>(kMostBytesPerPair * limits::kChangesPerWrite);
  uint8_t* end_ = buffer_.get();
  size_t pairs_ = 0;
};

// Unknown for a pipe.
std::optional<double> ShareRead(int fd) {
  struct stat file;
  if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0) return std::nullopt;
  return lseek(fd, 0, SEEK_CUR) / static_cast<double>(file.st_size);
}

}  // namespace

absl::StatusOr<edgelist::ReadSummary> SpoolRequests(const std::string& path,
                                                    const edgelist::ReadOptions& options,
                                                    Spool& spool) {
  const int fd = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return absl::ErrnoToStatus(errno, "cannot read");
  const absl::Cleanup close_file = [fd] { close(fd); };

  RequestEncoder encoder(options.relation);
  Progress progress("Checked", "pair");
  const auto spool_pair = [&](const edgelist::Pair& pair) {
    encoder.Add(pair);
    if (!encoder.full()) return absl::OkStatus();
    progress.Update(spool.total_items() + limits::kChangesPerWrite, ShareRead(fd));
    return encoder.FlushTo(spool);
  };
  ASSIGN_OR_RETURN(edgelist::ReadSummary summary, edgelist::ReadPairs(fd, options, spool_pair));
  RETURN_IF_ERROR(encoder.FlushTo(spool));
  RETURN_IF_ERROR(spool.Rewind());
  return summary;
}

}  // namespace mutuals::cli
