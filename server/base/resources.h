// How much of the machine this process may use, and how much it does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

namespace mutuals {

struct Allowance {
  size_t cores;
  uint64_t memory_bytes;
};

// The machine's, lowered by CPU affinity and by the limits of the process's cgroup and its parents.
// Tests pass a `root` with a /proc and a /sys of their own.
Allowance FindAllowance(const std::filesystem::path& root = "/");

struct Memory {
  uint64_t virtual_bytes;
  uint64_t resident_bytes;
};

Memory MemoryInUse();

// How many descriptors the process may have open.
size_t DescriptorLimit();
// Raises that as far as the process may.
void RaiseDescriptorLimit();

// Names the calling thread, and has it yield to the others, though never so far that it starves.
void BecomeBackgroundThread(const char* name);
void NameThread(const char* name);

}  // namespace mutuals
