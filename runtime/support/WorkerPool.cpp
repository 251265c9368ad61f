#include "runtime/support/WorkerPool.h"

#include <chrono>

namespace tilewright {
namespace {

/// Waits for a change from `old`. Loops follow each other closely, so it looks
/// for a moment before it sleeps.
void awaitChange(const std::atomic<int32_t> &value, int32_t old) {
  using Clock = std::chrono::steady_clock;
  const auto limit = Clock::now() + std::chrono::microseconds(100);
  while (value.load() == old && Clock::now() < limit) {
  }
  value.wait(old);
}

} // namespace

WorkerPool::WorkerPool(unsigned threads) {
  for (unsigned i = 1; i < threads; ++i) {
    workers.emplace_back([this] {
      for (; unclaimed.load() >= 0; awaitChange(unclaimed, 0)) {
        work();
      }
    });
  }
}

WorkerPool::~WorkerPool() {
  unclaimed = -1;
  unclaimed.notify_all();
  for (std::thread &worker : workers) {
    worker.join();
  }
}

void WorkerPool::work() {
  for (int32_t left = unclaimed.load(); left > 0;) {
    // The job cannot change between a claim and its finish.
    if (unclaimed.compare_exchange_weak(left, left - 1)) {
      (*job)(jobSize - left);
      if (--unfinished == 0) {
        unfinished.notify_one();
      }
      left = unclaimed.load();
    }
  }
}

void WorkerPool::forEach(uint32_t count,
                         const std::function<void(uint32_t)> &body) {
  if (workers.empty() || count < 2) {
    for (uint32_t i = 0; i < count; ++i) {
      body(i);
    }
    return;
  }
  job = &body;
  jobSize = count;
  unfinished = count;
  unclaimed = count;
  unclaimed.notify_all();
  work();
  while (const int32_t left = unfinished.load()) {
    awaitChange(unfinished, left);
  }
}

} // namespace tilewright
