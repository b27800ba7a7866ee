// An array of zeroed elements that grows without moving, so readers need no lock while it does.
//
// It reserves address space for its capacity up front, and uses memory only for pages written to.
#pragma once

#include <cstddef>
#include <type_traits>

namespace mutuals::graph {

// Huge pages spare a dense array most of its TLB misses, but would bloat a sparse one.
enum class Occupancy { kDense, kSparse };

class Reservation {
 public:
  // Both throw std::bad_alloc if the kernel refuses.
  Reservation(size_t bytes, Occupancy occupancy);
  void MakeUsable(size_t bytes);

  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  void* data() const { return data_; }

 private:
  size_t mapped_bytes_;
  void* mapping_;
  void* data_;
  size_t usable_bytes_ = 0;
};

template <typename T>
class ReservedArray {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  explicit ReservedArray(size_t capacity, Occupancy occupancy = Occupancy::kDense)
      : memory_(capacity * sizeof(T), occupancy) {}

  void GrowTo(size_t size) { memory_.MakeUsable(size * sizeof(T)); }

  T* data() const { return static_cast<T*>(memory_.data()); }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  Reservation memory_;
};

}  // namespace mutuals::graph
