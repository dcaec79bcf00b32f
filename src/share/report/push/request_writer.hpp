#pragma once

#include <map>

#include "report/push/window.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/units.hpp"

namespace nfr::report {

// Who sends the profiles.
struct Sender {
  // If it is empty, each series goes by its systemd service, or else by its program.
  std::string service;
  std::string host;
  // The user's. They take the place of nfr's own of the same name.
  std::map<std::string, std::string> labels;
  // No other recorder has it, so the ids of the profiles are unique.
  uint64_t nonce = 0;

  std::string service_of(const Window::Series& series) const;
};

// Puts rows of a window into the body of one request, in a server's format.
class RequestWriter {
 public:
  // Part of a series, or all of it.
  struct Profile {
    const Window::Series& series;
    // Since the epoch.
    Nanos start = 0;
    // 16 bytes, the same each time that the window is encoded.
    std::string id;
  };

  virtual ~RequestWriter() = default;

  virtual void begin_profile(const Profile& profile) = 0;
  virtual void add(const Window::Row& row) = 0;
  virtual void end_profile(const Profile& profile) = 0;
  // So far, and without compression.
  virtual size_t size() const = 0;
  virtual std::string finish() = 0;
};

// Both arguments must outlive the writer.
using MakeRequestWriter = std::unique_ptr<RequestWriter> (*)(const Window&, const Sender&);
std::unique_ptr<RequestWriter> make_pyroscope_writer(const Window& window, const Sender& sender);
std::unique_ptr<RequestWriter> make_otlp_writer(const Window& window, const Sender& sender);

struct RequestBody {
  std::string bytes;
  size_t unpacked_size = 0;
};

// Half of what Pyroscope takes by default. A request ends with the row that passes the size.
inline constexpr size_t kRequestSize = kMegabyte;
inline constexpr size_t kRowsInProfile = 8000;

// None for a window without samples.
std::vector<RequestBody> split_into_requests(const Window& window, const Sender& sender,
                                             MakeRequestWriter make);

// Numbers the entries of a protobuf table in the order of their first use. 0 is left free.
template <typename Key>
class Numbering {
 public:
  // `write` is called with the number of a key that is new. It may not use the same numbering.
  template <typename Write>
  uint32_t of(const Key& key, Write write) {
    const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<uint32_t>(numbers_.size() + 1));
    if (is_new) write(entry->second);
    return entry->second;
  }

 private:
  HashMap<Key, uint32_t> numbers_;
};

// What a measure's two values are called, in a form that every server takes.
struct ValueNames {
  std::string count;
  std::string amount;
  std::string unit;
  std::string period;
  std::string period_unit;
  // Pyroscope's __name__.
  std::string family;
};

ValueNames value_names_of(analysis::Measure measure);

}  // namespace nfr::report
