// Works for a third of a second in many inlined functions of the standard library.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

namespace shop {

struct Item {
  std::string name;
  int price;
};

inline unsigned next_number(unsigned& seed) {
  seed = seed * 1664525 + 1013904223;
  return seed >> 8;
}

__attribute__((noinline)) std::vector<Item> deliver(unsigned& seed) {
  std::vector<Item> items;
  for (int i = 0; i < 500; i++)
    items.push_back(
        {"item " + std::to_string(next_number(seed) % 300), static_cast<int>(next_number(seed) % 1000)});
  return items;
}

__attribute__((noinline)) long count(std::vector<Item>& items) {
  std::stable_sort(items.begin(), items.end(),
                   [](const Item& left, const Item& right) { return left.price < right.price; });
  std::map<std::string, int> by_name;
  std::unordered_map<int, int> by_price;
  for (const Item& item : items) {
    by_name[item.name] += item.price;
    by_price[item.price]++;
  }
  return std::accumulate(by_name.begin(), by_name.end(), static_cast<long>(by_price.size()),
                         [](long sum, const auto& entry) { return sum + entry.second; });
}

}  // namespace shop

int main() {
  unsigned seed = 1;
  long total = 0;
  while (std::clock() < CLOCKS_PER_SEC / 3) {
    std::vector<shop::Item> items = shop::deliver(seed);
    total += shop::count(items);
  }
  std::printf("%ld\n", total);
}
