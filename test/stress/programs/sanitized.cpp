// For AddressSanitizer: works in threads and a child, and then makes the mistake that its argument names.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

size_t work() {
  std::map<std::string, int> counts;
  for (int round = 0; round < 60000; round++) {
    try {
      if (++counts[std::to_string(round % 997)] % 20 == 0) throw std::runtime_error("now and then");
    } catch (const std::runtime_error&) {
      counts.erase(counts.begin());
    }
  }
  return counts.size();
}

// NOLINTBEGIN: the mistakes are what it is for
[[gnu::noinline]] long descend(const volatile long* above) {
  const volatile long here = *above + 1;
  return here < 0 ? 0 : descend(&here) + 1;
}

[[gnu::noinline]] void make_mistake(const std::string& mistake) {
  long* volatile numbers = new long[4]();
  if (mistake == "overflow") numbers[4] = 1;
  if (mistake == "recursion") descend(numbers);
  if (mistake != "leak") delete[] numbers;
  if (mistake == "freed") numbers[0] = 1;
  numbers = nullptr;
  if (mistake == "null") numbers[0] = 1;
}
// NOLINTEND

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
  if (fork() == 0) _exit(work() > 0 ? 0 : 1);
  int status = 0;
  wait(&status);
  std::printf("%zu %d\n", work(), status);
  std::fflush(stdout);
  std::thread(make_mistake, argv[argc - 1]).join();
}
