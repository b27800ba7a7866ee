// The version that the writer is building, and the memory that only earlier versions still need.
//
// Whatever it replaces is retired to it rather than freed. Graph destroys it, and so frees all
// that, once no view of an earlier version is left. Only the writer touches one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

namespace mutuals::graph {

class PendingVersion {
 public:
  explicit PendingVersion(uint64_t version) : version_(version) {}
  PendingVersion(const PendingVersion&) = delete;
  PendingVersion& operator=(const PendingVersion&) = delete;
  ~PendingVersion() {
    for (const Retired& each : retired_) each.destroy(each.object);
  }

  uint64_t version() const { return version_; }

  // A copy of `value` that lives as long as this.
  template <typename T>
  const T* Keep(const T& value) {
    bytes_ += sizeof(T);
    return new (arena_.allocate(sizeof(T), alignof(T))) T(value);
  }

  template <typename T>
  void Retire(const T* object, size_t bytes = sizeof(T)) {
    bytes_ += bytes;
    retired_.push_back({object, [](const void* each) { delete static_cast<const T*>(each); }});
  }

  template <typename T>
  void RetireArray(const T* array, size_t count) {
    bytes_ += count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
    retired_.push_back({array, [](const void* each) { delete[] static_cast<const T*>(each); }});
  }

  // Counts memory that earlier versions keep alive by other means.
  void Charge(size_t bytes) { bytes_ += bytes; }

  // About how much destroying this will free.
  size_t bytes() const { return bytes_ + retired_.capacity() * sizeof(Retired); }

 private:
  struct Retired {
    const void* object;
    void (*destroy)(const void*);
  };

  uint64_t version_;
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Retired> retired_;
  size_t bytes_ = sizeof(PendingVersion);
};

}  // namespace mutuals::graph
