// shop [PORT [WARM-UP-FILE]]: a server with one slow handler, for doc/latency.md, and a cache that starts
// empty, for doc/warm-start.md.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "http.hpp"

namespace shop {

// Stands for real work.
[[gnu::always_inline]] inline uint64_t churn(int rounds) {
  volatile uint64_t state = 1;
  for (int round = 0; round < rounds; round++) state = state * 6364136223846793005 + 1;
  return state;
}

[[gnu::noinline]] void authenticate(http::Exchange&) { churn(5'000); }
[[gnu::noinline]] void list_products(http::Exchange& exchange) {
  exchange.body = std::to_string(churn(30'000));
}
[[gnu::noinline]] void apply_coupons(http::Exchange& exchange) {
  exchange.body = std::to_string(churn(15'000'000));
}
[[gnu::noinline]] void render(http::Exchange& exchange) { exchange.body = "<p>" + exchange.body + "</p>\n"; }

// The first request for a product has to ask a slow database.
void look_up_price(http::Exchange& exchange) {
  static std::mutex mutex;
  static std::map<std::string, size_t> prices;
  std::unique_lock lock(mutex);
  const bool is_cached = prices.count(exchange.query) != 0;
  if (!is_cached) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    lock.lock();
    prices[exchange.query] = 100 + exchange.query.size();
  }
  exchange.body = std::to_string(prices[exchange.query]) + (is_cached ? ", cached" : "");
}

// A side effect, which a replayed request must not have.
void count_sale(http::Exchange&) {
  static std::atomic<int> sales;
  if (nfr_warmup_is_replaying() == 0) sales++;
}

}  // namespace shop

int main(int argc, char** argv) {
  nfr_init(&argc, argv);
  const http::Handler authenticate{"authenticate", shop::authenticate};
  const http::Handler render{"render", shop::render};
  http::Server server;
  server.route("/products", {authenticate, {"list", shop::list_products}, render});
  server.route("/checkout",
               {authenticate, {"coupons", shop::apply_coupons}, {"count", shop::count_sale}, render});
  server.route("/price", {authenticate, {"price", shop::look_up_price}, render});
  if (argc > 2) server.warm_up(argv[2]);

  const int port = server.listen(argc > 1 ? std::atoi(argv[1]) : 8080);
  if (port < 0) {
    std::perror("cannot listen");
    return 1;
  }
  std::printf("http://127.0.0.1:%d\n", port);
  std::fflush(stdout);
  server.run();
}
