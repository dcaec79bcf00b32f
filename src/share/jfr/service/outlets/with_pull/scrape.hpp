#pragma once

#include "analysis/profile.hpp"
#include "jfr/recorder/recording.hpp"
#include "jfr/service/outlets/with_pull/http_server.hpp"

namespace nfr::jfr {

// What a caller asks of a recording's chunks: a profile, or the chunks themselves.
struct Scrape {
  static constexpr Nanos kLongestWait = 5 * kMinute;
  static constexpr std::string_view kDownloadPath = "/recording.jfr";

  // Of those that parse() takes, each with what it gives.
  static std::string describe_paths();
  static bool has_path(std::string_view path);
  // `now` is on the recording's clock, and `wall` on the system's.
  static Result<Scrape> parse(const HttpRequest& request, Nanos now, Nanos wall);

  // Fails for a measure that these settings do not record.
  Status check(const Settings& settings) const;
  Chunks pick(const Chunks& chunks) const;
  // The download takes no time. A profile does, and may be made on any thread.
  static HttpResponse download(Chunks picked);
  HttpResponse render(const Chunks& picked, const std::function<bool()>& goes_on) const;

  // Empty for a download.
  std::optional<analysis::ProfileRequest> profile;
  // Since the epoch. It can be answered once a chunk has ended at `end` or later.
  Nanos begin = 0;
  Nanos end = 0;
  // Only what is live at the end counts.
  bool is_snapshot = false;
};

}  // namespace nfr::jfr
