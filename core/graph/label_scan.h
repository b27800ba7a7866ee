// The vector loop over a page of a label column, compiled for each instruction set that Highway
// has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/graph/node.h"

namespace mutuals::graph {

// Writes `first` plus the position of each of `count` cells that is `wanted`, and returns the end.
// A cell has `width` bytes, little-endian. `count` is a multiple of 64, and `found` has room for
// that many and two more.
Node* FindCells(const uint8_t* cells, size_t count, size_t width, uint32_t wanted, Node first,
                Node* found);

}  // namespace mutuals::graph
