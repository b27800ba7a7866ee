#include "server/edgelist/lines.h"

#include <simdjson.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>

namespace mutuals::edgelist {
namespace {

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// The length of the whole lines that begin `text`. A final CR may be half of a CRLF, so it waits.
size_t WholeLines(std::string_view text) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text.find_last_of("\r\n") + 1;
}

}  // namespace

class Lines::Source {
 public:
  explicit Source(gzFile file) : file_(file, gzclose) {}

  // The next whole lines; empty at the end.
  absl::StatusOr<std::string_view> NextBlock() {
    std::memmove(buffer_.get(), rest_.data(), rest_.size());
    const int count = gzread(file_.get(), buffer_.get() + rest_.size(), kRowBytes - rest_.size());
    RETURN_IF_ERROR(ReadStatus());
    const std::string_view text(buffer_.get(), rest_.size() + count);
    const size_t length = text.size() < kRowBytes ? text.size() : WholeLines(text);
    if (length == 0 && !text.empty()) {
      return Error(Code::kInvalidArgument, "the line passes {} MiB", kRowBytes >> 20);
    }
    rest_ = text.substr(length);
    return text.substr(0, length);
  }

 private:
  absl::Status ReadStatus() {
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_OK) return absl::OkStatus();
    if (error == Z_ERRNO) return absl::ErrnoToStatus(errno, "cannot read");
    return Error(Code::kDataLoss, "the gzip data is {} at or after this line; fetch the file again",
                 error == Z_BUF_ERROR ? "cut short" : "damaged");
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kRowBytes);
  std::string_view rest_{buffer_.get(), 0};  // The start of a line whose end is not read yet.
};

absl::StatusOr<Lines> Lines::Open(int fd) {
  gzFile file = gzdopen(dup(fd), "rb");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot read");
  Lines lines;
  lines.source_ = std::make_shared<Source>(file);
  lines.Refill();
  RETURN_IF_ERROR(lines.status_);
  DropByteOrderMark(lines.block_);
  return lines;
}

bool Lines::Refill() {
  if (source_ == nullptr || !status_.ok()) return false;
  const absl::StatusOr<std::string_view> block = source_->NextBlock();
  if (!block.ok()) {
    status_ = Annotate(fmt::format("line {}", number_ + 1), block.status());
    return false;
  }
  block_ = *block;
  block_has_cr_ = block_.find('\r') != std::string_view::npos;
  block_is_utf8_ = simdjson::validate_utf8(block_);
  return !block_.empty();
}

bool Lines::Next(Line& line) {
  if (block_.empty() && !Refill()) return false;
  const size_t length = block_has_cr_
                            ? std::find_if(block_.begin(), block_.end(), IsLineEnd) - block_.begin()
                            : std::min(block_.find('\n'), block_.size());
  line.text = block_.substr(0, length);
  block_.remove_prefix(length);
  line.ending = block_.substr(0, block_has_cr_ && block_.starts_with("\r\n") ? 2 : 1);
  block_.remove_prefix(line.ending.size());
  line.number = ++number_;
  if (block_is_utf8_ || simdjson::validate_utf8(line.text)) return true;

  block_ = {};
  status_ = ErrorAt(number_,
                    "the text is not UTF-8. Save it as \"CSV UTF-8\", or convert it, as with "
                    "`iconv -f WINDOWS-1252 -t UTF-8` or `iconv -f UTF-16 -t UTF-8`. Of packed "
                    "formats only gzip is read");
  return false;
}

void Lines::SkipThrough(uint64_t number) {
  Line line;
  while (number_ < number && Next(line)) {
  }
}

Lines Lines::Preview() const {
  Lines preview = *this;
  preview.source_ = nullptr;
  return preview;
}

}  // namespace mutuals::edgelist
