#pragma once

#include "utilities/varint.hpp"

namespace nfr::consumer {

// An event, a checkpoint or metadata.
struct Record {
  uint64_t type_id = 0;
  // What follows the type id.
  ByteSpan body;
  // With the size and the type id.
  uint64_t size = 0;
};

class RecordCursor {
 public:
  explicit RecordCursor(ByteSpan records) : rest_(records) {}

  // False at the end, and at a record whose size is impossible.
  bool next(Record& record) {
    ByteReader in(rest_);
    record.size = read_varint(in);
    record.type_id = read_varint(in);
    const size_t head_size = rest_.size() - in.remaining();
    if (!in.ok() || record.size < head_size || record.size > rest_.size()) return false;
    record.body = rest_.subspan(head_size, record.size - head_size);
    rest_ = rest_.subspan(record.size);
    return true;
  }

  size_t remaining() const { return rest_.size(); }

 private:
  ByteSpan rest_;
};

inline void append_record(std::string& out, uint64_t type_id, std::string_view body) {
  const size_t rest = varint_size(type_id) + body.size();
  size_t size = rest + 1;
  while (size != rest + varint_size(size)) size++;
  put_varint(out, size);
  put_varint(out, type_id);
  out += body;
}

}  // namespace nfr::consumer
