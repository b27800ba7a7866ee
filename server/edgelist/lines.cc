#include "server/edgelist/lines.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "server/base/utf8.h"
#include "server/edgelist/gzip.h"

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
  explicit Source(FILE* file) : file_(file) {
    if (std::ungetc(std::getc(file), file) == GzipReader::kFirstByte) gzip_.emplace(file);
  }

  // The next whole lines; empty at the end.
  absl::StatusOr<std::string_view> NextBlock() {
    std::memmove(buffer_.data(), rest_.data(), rest_.size());
    const std::span room = std::span(buffer_).subspan(rest_.size());
    const auto count = gzip_ ? gzip_->Read(room) : std::fread(room.data(), 1, room.size(), file_);
    if (std::ferror(file_)) return absl::ErrnoToStatus(errno, "cannot read");
    RETURN_IF_ERROR(count.status());
    const std::string_view text(buffer_.data(), rest_.size() + *count);
    const size_t length = text.size() < kRowBytes ? text.size() : WholeLines(text);
    if (length == 0 && !text.empty()) {
      return Error(Code::kInvalidArgument, "the line passes {} MiB", kRowBytes >> 20);
    }
    rest_ = text.substr(length);
    return text.substr(0, length);
  }

 private:
  FILE* const file_;
  std::optional<GzipReader> gzip_;
  std::array<char, kRowBytes> buffer_;
  std::string_view rest_{buffer_.data(), 0};  // The start of a line whose end is not read yet.
};

absl::StatusOr<Lines> Lines::Open(FILE* file) {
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
  block_is_utf8_ = IsUtf8(block_);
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
  if (block_is_utf8_ || IsUtf8(line.text)) return true;

  block_ = {};
  status_ = ErrorAt(number_,
                    "the text is not UTF-8. Save it as \"CSV UTF-8\", or convert it, as with "
                    "`iconv -f WINDOWS-1252 -t UTF-8` or `iconv -f UTF-16 -t UTF-8`. Of packed "
                    "formats only gzip is read");
  return false;
}

Lines Lines::Preview() const {
  Lines preview = *this;
  preview.source_ = nullptr;
  return preview;
}

}  // namespace mutuals::edgelist
