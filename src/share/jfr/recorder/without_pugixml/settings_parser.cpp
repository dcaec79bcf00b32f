#include "jfr/recorder/settings_file.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

Result<SettingsFile> SettingsFile::parse(std::string_view, const std::string& name) {
  return Error{
      "cannot read " + printable(name) +
      ": this nfr was built without pugixml. Use settings=default or profile, with EVENT#SETTING=VALUE"};
}

}  // namespace nfr::jfr
