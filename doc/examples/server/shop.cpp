// shop [PORT]: a server with one slow handler. doc/application-events.md shows how to find it.

#include <cstdio>
#include <cstdlib>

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

}  // namespace shop

int main(int argc, char** argv) {
  nfr_init(&argc, argv);
  const http::Handler authenticate{"authenticate", shop::authenticate};
  const http::Handler render{"render", shop::render};
  http::Server server;
  server.route("/products", {authenticate, {"list", shop::list_products}, render});
  server.route("/checkout", {authenticate, {"coupons", shop::apply_coupons}, render});

  const int port = server.listen(argc > 1 ? std::atoi(argv[1]) : 8080);
  if (port < 0) {
    std::perror("cannot listen");
    return 1;
  }
  std::printf("http://127.0.0.1:%d\n", port);
  std::fflush(stdout);
  server.run();
}
