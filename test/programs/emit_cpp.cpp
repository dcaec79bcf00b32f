// Events through nfr.hpp. Prints how many were made.

#include <nfr.hpp>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>

using namespace std::chrono_literals;

enum class Colour { kRed, kGreen };

struct Everything {
  std::string owned;
  std::string_view view;
  const char* null;
  bool truth;
  uint64_t big;
  Colour colour;
  float real;
  std::chrono::milliseconds wait;
  nfr::Bytes size;
  nfr::Percentage share;
  const void* place;

  static auto describe() {
    using nfr::field;
    using E = Everything;
    return nfr::Description("cpp.Everything", field("owned", &E::owned), field("view", &E::view),
                            field("nothing", &E::null), field("truth", &E::truth), field("big", &E::big),
                            field("colour", &E::colour), field("real", &E::real), field("wait", &E::wait),
                            field("size", &E::size), field("share", &E::share), field("place", &E::place))
        .flags(NFR_INSTANT);
  }
};

struct Step {
  int number;

  static auto describe() { return nfr::Description("cpp.Step", nfr::field("number", &Step::number)); }
};

struct Empty {
  static auto describe() { return nfr::Description("cpp.Empty"); }
};

int main(int argc, char** argv) {
  nfr_init(&argc, argv);
  int made = 0;
  nfr::emit([&] {
    made++;
    return Everything{std::string(40, 'x'),
                      {},
                      nullptr,
                      true,
                      UINT64_MAX,
                      Colour::kGreen,
                      0.5F,
                      1500ms,
                      {2048},
                      {0.25},
                      reinterpret_cast<void*>(0xabc0)};
  });
  try {
    int number = 0;
    const nfr::Scope scope([&] { return made++, Step{number}; });
    number = 1;
    std::this_thread::sleep_for(20ms);
    throw std::runtime_error("left by an exception");
  } catch (const std::runtime_error&) {
    const nfr_time start = nfr::begin<Step>();
    std::this_thread::sleep_for(20ms);
    std::thread([&] { nfr::commit(start, [&] { return made++, Step{2}; }); }).join();
  }
  {
    const nfr::Periodic periodic(1h, [&] { return made++, Empty{}; });
    nfr_poll();
    nfr_poll();
  }
  nfr_poll();
  std::printf("%d\n", made);
}
