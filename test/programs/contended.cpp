// Threads wait for a lock that `hold_long` holds, and print for how many nanoseconds they did. Others are
// only idle.

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string_view>
#include <thread>

#include "spin.h"

std::mutex g_ledger;

namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool> g_is_over;
std::atomic<int64_t> g_waited;

template <typename Lock>
FRAME void hold_long(Lock& lock, useconds_t hold) {
  const std::lock_guard guard(lock);
  usleep(hold);
}

template <typename Guard, typename Lock>
FRAME void wait_often(Lock& lock, useconds_t pause) {
  while (!g_is_over) {
    const Clock::time_point start = Clock::now();
    {
      const Guard guard(lock);
      g_waited += (Clock::now() - start).count();
    }
    usleep(pause);
  }
}

FRAME void stay_idle() {
  std::mutex mutex;
  std::condition_variable never;
  for (std::unique_lock guard(mutex); !g_is_over;) never.wait_for(guard, std::chrono::milliseconds(20));
}

template <typename Guard, typename Lock>
void contend(Lock& lock, useconds_t hold, int rounds) {
  std::thread idle(stay_idle);
  std::thread waiter([&] {
    pthread_setname_np(pthread_self(), "waiter");
    wait_often<Guard>(lock, hold / 4);
  });
  pthread_setname_np(pthread_self(), "holder");
  for (int round = 0; round < rounds; round++) {
    hold_long(lock, hold);
    usleep(hold / 2);
  }
  g_is_over = true;
  waiter.join();
  idle.join();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argc > 1 ? argv[1] : "";
  if (scene == "long") contend<std::lock_guard<std::mutex>>(g_ledger, 20000, 20);
  if (scene == "short") contend<std::lock_guard<std::mutex>>(*std::make_unique<std::mutex>(), 300, 1200);
  if (scene == "shared")
    contend<std::shared_lock<std::shared_mutex>>(*std::make_unique<std::shared_mutex>(), 20000, 20);
  std::printf("%lld\n", static_cast<long long>(g_waited));
}
