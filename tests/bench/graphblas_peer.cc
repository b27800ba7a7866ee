#include "tests/bench/graphblas_peer.h"

#include <chrono>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <vector>

extern "C" {
#include <GraphBLAS.h>
}

namespace mutuals::bench {
namespace {

void Check(GrB_Info info) {
  if (info != GrB_SUCCESS) throw std::runtime_error("GraphBLAS error " + std::to_string(info));
}

// One row for each of `owners`, holding `value(friend)` for each of its friends.
template <typename Value>
GrB_Matrix FriendsMatrix(const EdgeList& graph, std::span<const uint32_t> owners, Value value) {
  std::vector<GrB_Index> rows;
  std::vector<GrB_Index> columns;
  std::vector<double> values;
  for (size_t row = 0; row < owners.size(); ++row) {
    for (const uint32_t node : graph.Friends(owners[row])) {
      rows.push_back(row);
      columns.push_back(node);
      values.push_back(value(node));
    }
  }
  GrB_Matrix matrix = nullptr;
  Check(GrB_Matrix_new(&matrix, GrB_FP64, owners.size(), graph.node_count()));
  Check(GrB_Matrix_build_FP64(matrix, rows.data(), columns.data(), values.data(), rows.size(),
                              GrB_FIRST_FP64));
  return matrix;
}

}  // namespace

double GraphBlasSeconds(const EdgeList& graph, std::span<const uint32_t> viewers) {
  static const GrB_Info kStarted = GrB_init(GrB_NONBLOCKING);
  Check(kStarted);
  Check(GxB_Global_Option_set(GxB_GLOBAL_NTHREADS, 1));

  std::vector<uint32_t> everyone(graph.node_count());
  std::iota(everyone.begin(), everyone.end(), 0);
  GrB_Matrix adjacency = FriendsMatrix(graph, everyone, [](uint32_t /*node*/) { return 1; });
  GrB_Matrix weights = FriendsMatrix(graph, viewers, [&](uint32_t via) {
    return 1 / std::log(std::max<double>(2, graph.Friends(via).size()));
  });
  GrB_Matrix scores = nullptr;
  Check(GrB_Matrix_new(&scores, GrB_FP64, viewers.size(), graph.node_count()));

  const auto began = std::chrono::steady_clock::now();
  Check(GrB_mxm(scores, nullptr, nullptr, GxB_PLUS_FIRST_FP64, weights, adjacency, nullptr));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  for (GrB_Matrix* matrix : {&adjacency, &weights, &scores}) GrB_Matrix_free(matrix);
  return took.count();
}

}  // namespace mutuals::bench
