#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace tilewright {

/// Host threads that share out short loops. The caller works too, so a worker
/// that is slow to wake delays nobody.
class WorkerPool {
public:
  explicit WorkerPool(unsigned threads);
  ~WorkerPool();

  unsigned size() const { return workers.size() + 1; }

  /// Calls `body` for each index below `count`, and waits for all.
  void forEach(uint32_t count, const std::function<void(uint32_t)> &body);

private:
  void work();

  std::vector<std::thread> workers;
  const std::function<void(uint32_t)> *job = nullptr;
  uint32_t jobSize = 0;
  /// Indices not yet claimed, or -1 to make the workers leave.
  std::atomic<int32_t> unclaimed = 0;
  std::atomic<int32_t> unfinished = 0;
};

} // namespace tilewright
