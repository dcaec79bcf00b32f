#include "report/export/exporter.hpp"

namespace nfr::report {

std::string gzip_if_possible(std::string_view data, Effort) { return std::string(data); }

}  // namespace nfr::report
