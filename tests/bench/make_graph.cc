// Prints a random social graph. Usage: make_graph NODES DRAWS EXPONENT
//
// Each draw is an edge; some repeat. Half join two people from one community of about forty, which
// gives friends friends in common. The rest join people picked by a fame that follows a power law,
// which gives hubs: EXPONENT 2.1 makes celebrities, and 4 makes none. Ids and order are random.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr uint32_t kCommunitySize = 40;
// Keeps the most famous node from dwarfing the second.
constexpr double kFameOffset = 3;

std::vector<uint32_t> Shuffled(uint32_t count, std::mt19937_64& random) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  return order;
}

void PrintGraph(uint32_t nodes, uint64_t draws, double exponent) {
  std::mt19937_64 random(1);
  const std::vector<uint32_t> by_community = Shuffled(nodes, random);
  const std::vector<uint32_t> by_fame = Shuffled(nodes, random);
  // Fame at rank r is (r + offset)^(power - 1), sampled by inverting its integral.
  const double power = 1 - 1 / (exponent - 1);
  std::uniform_real_distribution<> integral(std::pow(kFameOffset, power),
                                            std::pow(kFameOffset + nodes, power));
  const auto famous = [&] {
    return by_fame[std::clamp(std::pow(integral(random), 1 / power) - kFameOffset, 0.0,
                              nodes - 1.0)];
  };

  for (uint64_t draw = 0; draw < draws; ++draw) {
    const uint32_t community = random() % nodes / kCommunitySize * kCommunitySize;
    const auto neighbor = [&] {
      return by_community[(community + random() % kCommunitySize) % nodes];
    };
    const bool local = draw % 2 == 0;
    const uint32_t a = local ? neighbor() : famous();
    const uint32_t b = local ? neighbor() : famous();
    if (a != b) fmt::print("{} {}\n", a, b);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4 || std::stoul(argv[1]) < 2 || std::stod(argv[3]) <= 2) {
    throw std::invalid_argument("usage: make_graph NODES DRAWS EXPONENT, with an exponent above 2");
  }
  PrintGraph(std::stoul(argv[1]), std::stoull(argv[2]), std::stod(argv[3]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "make_graph: %s\n", error.what());
  return 1;
}
