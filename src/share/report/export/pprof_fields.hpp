#pragma once

// The field numbers of pprof's profile.proto.

#include <cstdint>

namespace nfr::report::proto {

enum Profile : uint32_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kStringTable,
  kTime = 9,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultSampleType
};
enum ValueType : uint32_t { kType = 1, kUnit };
enum Sample : uint32_t { kLocations = 1, kValues, kLabel };
enum Label : uint32_t { kKey = 1, kText };
enum Mapping : uint32_t {
  kId = 1,
  kStart,
  kLimit,
  kFileOffset,
  kFile,
  kBuildId,
  kHasFunctions,
  kHasFiles,
  kHasLines,
  kHasInlined
};
enum Location : uint32_t { kMappingId = 2, kAddress, kLine };
enum Line : uint32_t { kFunctionId = 1, kNumber };
enum Function : uint32_t { kName = 2, kSourceFile = 4 };

}  // namespace nfr::report::proto
