// The nodes within two steps of a viewer. Each gets a small number, its place, so that all that is
// known of them lies in compact arrays however large the graph.
//
// The walk reads at most kMaxPaths paths. It leaves out the widest vias, which say the least.
//
// While it lives, the scratch counters hold the places. The destructor leaves them zero.
#pragma once

#include <array>
#include <span>

#include "core/rank/search.h"

namespace mutuals::rank::learned {

class Reach {
 public:
  using Place = uint16_t;

  // Of every node that was not reached.
  static constexpr Place kNowhere = 0;
  // Shared by the viewer and those of its friends that are not vias.
  static constexpr Place kHome = 1;
  // The vias follow in their order, and then the strangers.
  static constexpr Place kFirstVia = 2;

  // Together these keep a place within 16 bits.
  static constexpr size_t kMaxVias = 30'000;
  static constexpr size_t kMaxPaths = 32'768;
  static constexpr size_t kMaxPlaces = kFirstVia + kMaxVias + kMaxPaths + 1;

  // What the paths that end at a node add up to.
  struct Arrivals {
    uint32_t count() const { return packed >> 32; }
    // As signals.h defines it, in units of 2^-kWholeBits.
    uint32_t share() const { return static_cast<uint32_t>(packed); }

    uint64_t packed;
  };

  // By place. Arrivals are zero between walks.
  struct Memory {
    std::array<Node, kMaxPlaces> nodes;
    std::array<Arrivals, kMaxPlaces> arrivals;
  };

  // Whether a walk would speak for the viewer: the vias are not too many, and those that it has
  // room for carry at least half of their weight by resource allocation.
  static bool Suits(const Search& search);

  // `search` is one that it suits.
  Reach(const Search& search, Memory& memory);
  Reach(const Reach&) = delete;
  Reach& operator=(const Reach&) = delete;
  ~Reach();

  const Place* places() const { return places_; }

  size_t first_stranger() const { return kFirstVia + search_.vias.size(); }
  // Above every place.
  size_t end() const { return end_; }
  uint64_t paths() const { return paths_; }

 private:
  void SetHome(Place place);
  void Walk(const Via& via);

  const Search& search_;
  Memory& memory_;
  Place* const places_;
  size_t end_ = kFirstVia;
  uint64_t paths_ = 0;
};

}  // namespace mutuals::rank::learned
