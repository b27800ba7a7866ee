// For LD_PRELOAD: makes syncs fail while the file named by FAIL_SYNCS_WHILE exists.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int fdatasync(int file) {
  const char* trigger = std::getenv("FAIL_SYNCS_WHILE");
  if (!trigger || access(trigger, F_OK) != 0) return static_cast<int>(syscall(SYS_fdatasync, file));
  errno = EIO;
  return -1;
}
