#include "jfr/recorder/loss_log.hpp"

#include "utilities/log.hpp"

namespace nfr::jfr {

void LossLog::write_loss(Nanos now, LossCounts lost, std::string_view reason) {
  log_debug("{} ({} samples, {} events and {} bytes lost)", reason, lost.samples, lost.events, lost.bytes);
  if (!settings_[TypeId::kDataLoss].enabled) return;
  total_ = {total_.bytes + lost.bytes, total_.samples + lost.samples, total_.events + lost.events};
  writer_.write(
      now, events::DataLoss{static_cast<int64_t>(lost.bytes), static_cast<int64_t>(total_.bytes),
                            static_cast<int64_t>(lost.samples), reason, static_cast<int64_t>(lost.events)});
}

void LossLog::take_back(LossCounts reported) {
  total_ = {total_.bytes - reported.bytes, total_.samples - reported.samples,
            total_.events - reported.events};
}

void LossLog::write_notice(Nanos now, std::string_view text) {
  log_debug("{}", text);
  writer_.write(now, events::Notice{text});
  constexpr size_t kMaxUnstored = 8;
  if (settings_[TypeId::kNotice].enabled && unstored_notices_.size() < kMaxUnstored)
    unstored_notices_.emplace_back(text);
}

void LossLog::write_unstored(Nanos now) {
  for (const std::string& text : unstored_notices_) writer_.write(now, events::Notice{text});
}

void LossLog::write_problem(Nanos now, std::string problem) {
  constexpr size_t kMaxKept = 4;
  write_notice(now, problem);
  if (problems_.size() < kMaxKept && std::ranges::find(problems_, problem) == problems_.end())
    problems_.push_back(std::move(problem));
}

void LossLog::write_shortage(Nanos now, std::string problem) {
  write_notice(now, problem);
  problems_.push_back(std::move(problem));
}

}  // namespace nfr::jfr
