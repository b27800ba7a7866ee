#include "server/base/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

namespace mutuals {
namespace {

TEST(ThreadPool, RunsEveryTaskInOrderBeforeItIsDestroyed) {
  std::vector<int> ran;
  {
    ThreadPool pool("test", 1);
    for (int i = 0; i < 100; ++i) pool.Post([&ran, i] { ran.push_back(i); });
  }
  EXPECT_EQ(ran.size(), 100U);
  EXPECT_TRUE(std::ranges::is_sorted(ran));
}

TEST(ThreadPool, ParallelForCoversEachIndexOnceEvenFromItsOwnTasks) {
  ThreadPool pool("test", 3);
  const auto cover = [&pool](size_t count) {
    std::vector<int> visits(count);
    std::vector<size_t> by_worker(pool.size() + 1);
    pool.ParallelFor(count, [&](size_t worker, size_t begin, size_t end) {
      by_worker.at(worker) += end - begin;
      for (size_t i = begin; i < end; ++i) ++visits[i];
    });
    return std::cmp_equal(std::ranges::count(visits, 1), count);
  };
  std::vector<std::future<bool>> results;
  for (const size_t count : {0, 1, 2, 97, 10'000, 10'001}) {
    EXPECT_TRUE(cover(count));
    results.push_back(pool.Submit([&cover, count] { return cover(count); }));
  }
  for (std::future<bool>& result : results) EXPECT_TRUE(result.get());
}

TEST(ThreadPool, ParallelForPassesOnAnException) {
  ThreadPool pool("test", 2);
  const auto fail_late = [](size_t /*worker*/, size_t /*begin*/, size_t end) {
    if (end > 500) throw std::runtime_error("late");
  };
  EXPECT_THROW(pool.ParallelFor(1000, fail_late), std::runtime_error);
}

}  // namespace
}  // namespace mutuals
