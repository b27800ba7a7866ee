#include "tests/server/store/disk_hook.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace mutuals::store {
namespace {

thread_local std::function<int(DiskCall)> current_hook;

bool Allowed(DiskCall call) {
  const int error_number = current_hook ? current_hook(call) : 0;
  if (error_number != 0) errno = error_number;
  return error_number == 0;
}

}  // namespace

DiskHook::DiskHook(std::function<int(DiskCall)> hook) { current_hook = std::move(hook); }

DiskHook::~DiskHook() { current_hook = nullptr; }

// The executable's definitions of these take the place of the C library's.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pwrite64(int file, const void* data, size_t size, off64_t offset) {
  return Allowed(DiskCall::kWrite) ? syscall(SYS_pwrite64, file, data, size, offset) : -1;
}

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  return pwrite64(file, data, size, offset);
}

int ftruncate64(int file, off64_t size) noexcept {
  return Allowed(DiskCall::kTruncate) ? static_cast<int>(syscall(SYS_ftruncate, file, size)) : -1;
}

// No test here cuts the power, so a sync that is allowed need not take the time.
int fdatasync(int /*file*/) { return Allowed(DiskCall::kSync) ? 0 : -1; }

int fsync(int file) { return fdatasync(file); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace mutuals::store
