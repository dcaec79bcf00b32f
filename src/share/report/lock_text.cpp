#include "report/lock_text.hpp"

#include <fmt/format.h>

#include "report/name_fitting.hpp"
#include "report/site_text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {

std::string name_of_lock(const analysis::Locks& locks, const analysis::Locks::Lock& lock) {
  if (!lock.first_site) return short_name(lock.name);
  return short_name(lock.name) + " in " +
         describe_frame(locks.stacks(), locks.stacks().frames_of(*lock.first_site)[0]);
}

std::string describe_unproven(const analysis::Locks& locks) {
  if (locks.unproven() == 0) return "";
  return fmt::format(
      "Waits of {} may be for locks or for work, and are left out: the code lacks the names that would tell. "
      "Record a build with symbols, or see `nfr view ThreadPark`.\n",
      format_duration(locks.unproven()));
}

}  // namespace nfr::report
