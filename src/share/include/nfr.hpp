// Application events for C++17 and later, on top of nfr.h. An event is a struct that describes itself:
//
//   struct Request {
//     std::string_view path;
//     int status;
//
//     static auto describe() {
//       return nfr::Description("http.Request", nfr::field("path", &Request::path), nfr::field("status",
//       &Request::status));
//     }
//   };
//
//   const nfr::Scope scope([&] { return Request{path, status}; });
//
// The function that makes the event runs only if the event is wanted, and for a scope at its end.
#ifndef NFR_HPP
#define NFR_HPP

#include <array>
#include <chrono>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "nfr.h"

namespace nfr {

// For members with a unit. A std::chrono::duration is a duration.
struct Bytes {
  int64_t count = 0;
};
struct Percentage {
  // 1.0 is 100%.
  double share = 0;
};

template <typename Event, typename Member>
struct Field {
  const char* name;
  Member Event::*member;
  const char* label;
};

template <typename Event, typename Member>
constexpr Field<Event, Member> field(const char* name, Member Event::*member, const char* label = nullptr) {
  return {name, member, label};
}

template <typename... Fields>
struct Description {
  constexpr explicit Description(const char* type_name, Fields... all) : name(type_name), fields(all...) {}

  // As in nfr_event_options.
  constexpr Description label(const char* text) const { return with(&nfr_event_options::label, text); }
  constexpr Description description(const char* text) const {
    return with(&nfr_event_options::description, text);
  }
  constexpr Description category(const char* text) const { return with(&nfr_event_options::category, text); }
  constexpr Description flags(unsigned bits) const { return with(&nfr_event_options::flags, bits); }
  constexpr Description threshold(std::chrono::nanoseconds least) const {
    return with(&nfr_event_options::threshold, least.count());
  }

  const char* name;
  std::tuple<Fields...> fields;
  nfr_event_options options{};

 private:
  template <typename Option, typename Value>
  constexpr Description with(Option nfr_event_options::*option, Value value) const {
    Description changed = *this;
    changed.options.*option = value;
    return changed;
  }
};

namespace detail {

template <typename T>
struct IsDuration : std::false_type {};
template <typename Count, typename Unit>
struct IsDuration<std::chrono::duration<Count, Unit>> : std::true_type {};

template <typename Event, typename T>
constexpr nfr_kind kind_of(const Field<Event, T>&) {
  using Plain = std::remove_cv_t<T>;
  if (std::is_same_v<Plain, bool>) return NFR_BOOL;
  if (std::is_same_v<Plain, Bytes>) return NFR_BYTES;
  if (std::is_same_v<Plain, Percentage>) return NFR_PERCENTAGE;
  if (IsDuration<Plain>::value) return NFR_DURATION;
  if (std::is_floating_point_v<Plain>) return NFR_DOUBLE;
  if (std::is_convertible_v<Plain, std::string_view>) return NFR_STRING;
  if (std::is_pointer_v<Plain>) return NFR_ADDRESS;
  return std::is_unsigned_v<Plain> ? NFR_UINT64 : NFR_INT64;
}

template <typename T>
nfr_value value_of(const T& member) {
  if constexpr (std::is_same_v<T, Bytes>) {
    return nfr_bytes(member.count);
  } else if constexpr (std::is_same_v<T, Percentage>) {
    return nfr_double(member.share);
  } else if constexpr (IsDuration<T>::value) {
    return nfr_duration(std::chrono::duration_cast<std::chrono::nanoseconds>(member).count());
  } else if constexpr (std::is_floating_point_v<T>) {
    return nfr_double(static_cast<double>(member));
  } else if constexpr (std::is_convertible_v<T, const char*>) {
    return nfr_string(member);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    const std::string_view text = member;
    return nfr_string_n(text.empty() ? "" : text.data(), text.size());
  } else if constexpr (std::is_pointer_v<T>) {
    return nfr_uint64(reinterpret_cast<uintptr_t>(member));
  } else {
    static_assert(std::is_integral_v<T> || std::is_enum_v<T>,
                  "a field is a number, a string, a duration or a pointer");
    return nfr_int64(static_cast<int64_t>(member));
  }
}

template <typename Event>
nfr_event_type* define() {
  const auto description = Event::describe();
  return std::apply(
      [&](const auto&... each) {
        const std::array<nfr_field, sizeof...(each)> fields{nfr_field{each.name, kind_of(each)}...};
        const std::array<const char*, sizeof...(each)> labels{each.label...};
        nfr_event_options options = description.options;
        options.field_labels = labels.data();
        return nfr_define_with(description.name, fields.data(), fields.size(), &options);
      },
      description.fields);
}

// Defined as the program or library is loaded, and off until then. Hidden, or GCC would make the library
// impossible to unload.
template <typename Event>
[[gnu::visibility("hidden")]] inline nfr_event_type* const kType = define<Event>();

}  // namespace detail

// For the functions of nfr.h.
template <typename Event>
nfr_event_type* type_of() {
  return detail::kType<Event>;
}

// For an event that ends in another scope, or on another thread.
template <typename Event>
nfr_time begin() {
  return nfr_begin(type_of<Event>());
}

template <typename Make>
void commit(nfr_time start, Make&& make) {
  using Event = std::decay_t<std::invoke_result_t<Make&>>;
  if (start == NFR_NOT_BEGUN || !nfr_enabled(type_of<Event>())) return;
  const Event& event = make();
  std::apply(
      [&](const auto&... each) {
        const std::array<nfr_value, sizeof...(each)> values{detail::value_of(event.*each.member)...};
        nfr_commit(type_of<Event>(), start, values.data());
      },
      Event::describe().fields);
}

// An event without a duration.
template <typename Make>
void emit(Make&& make) {
  commit(NFR_NOW, make);
}

// An event that lasts until the end of the scope, however that is left.
template <typename Make>
class [[nodiscard]] Scope {
 public:
  explicit Scope(Make make) : make_(std::move(make)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { commit(start_, make_); }

 private:
  Make make_;
  nfr_time start_ = begin<std::decay_t<std::invoke_result_t<Make&>>>();
};

// While it lives, nfr_poll() emits the event once a period. There can be one for each type.
class Periodic {
 public:
  template <typename Make>
  Periodic(std::chrono::nanoseconds period, Make make)
      : type_(detail::define<std::decay_t<std::invoke_result_t<Make&>>>()),
        emit_([make]() mutable { emit(make); }) {
    nfr_set_periodic(
        type_, period.count(), [](nfr_event_type*, void* self) { static_cast<Periodic*>(self)->emit_(); },
        this);
  }
  Periodic(const Periodic&) = delete;
  Periodic& operator=(const Periodic&) = delete;
  ~Periodic() { nfr_set_periodic(type_, 0, nullptr, nullptr); }

 private:
  nfr_event_type* type_;
  std::function<void()> emit_;
};

}  // namespace nfr

#endif
