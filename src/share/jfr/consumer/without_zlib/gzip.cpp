#include "jfr/consumer/source.hpp"

namespace nfr::consumer {

Result<std::unique_ptr<Source>> decompress(ByteSpan, Source&) {
  return Error{
      "it is compressed with gzip, and this nfr was built without zlib. Unpack it with `gunzip` first"};
}

}  // namespace nfr::consumer
