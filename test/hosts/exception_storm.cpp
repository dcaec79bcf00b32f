// Four threads throw and rethrow through twenty frames, so samples land inside the unwinder.
// Every exception must reach its handler and every destructor must run once.
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "host.h"

struct Guard {
  int& count;
  ~Guard() { count++; }
};

[[gnu::noinline]] static void descend(int depth, int id, int& destroyed) {
  Guard guard{destroyed};
  if (depth == 1) throw std::runtime_error(std::to_string(id));
  try {
    descend(depth - 1, id, destroyed);
  } catch (const std::logic_error&) {
    CHECK(false, "the wrong handler ran");
  } catch (...) {
    throw;
  }
}

static void work() {
  for (int id = 0; cpu_ms() < 200; id++) {
    int destroyed = 0, caught = -1;
    try {
      descend(20, id, destroyed);
    } catch (const std::runtime_error& e) {
      caught = std::stoi(e.what());
    }
    CHECK(caught == id, "threw %d, caught %d", id, caught);
    CHECK(destroyed == 20, "%d of 20 destructors ran", destroyed);
  }
}

int main() {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; i++) threads.emplace_back(work);
  for (auto& t : threads) t.join();
  puts("ok exception_storm");
}
