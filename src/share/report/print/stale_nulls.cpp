#include "report/print/stale_nulls.hpp"

namespace nfr::report {

void StaleNulls::begin_chunk(const consumer::Chunk& chunk) {
  copies_.clear();
  if (run_ != chunk.outline().run || metadata_ != chunk.outline().metadata) stale_keys_.clear();
  run_ = chunk.outline().run;
  metadata_ = chunk.outline().metadata;

  std::vector<ByteSpan> latest(metadata_->types().size());
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    latest[metadata_->index_of(type)] = body;
    if (!stale_keys_.empty()) copy_if_stale(type, body);
  });
  for (const consumer::Type& type : metadata_->types())
    note_undefined_keys(chunk, type, latest[metadata_->index_of(type)]);
}

void StaleNulls::copy_if_stale(const consumer::Type& type, ByteSpan body) {
  ByteReader in(body);
  for (const consumer::Field& field : type.fields) {
    const auto stale = stale_keys_.find(&field);
    const size_t start = body.size() - in.remaining();
    if (stale == stale_keys_.end()) {
      skip_field(in, field);
    } else if (read_varint(in) != stale->second) {
      stale_keys_.erase(stale);
    } else {
      // A zero that is stretched to the same length.
      const size_t length = body.size() - in.remaining() - start;
      std::string& copy = copies_.try_emplace(body.data(), as_text(body)).first->second;
      copy.replace(start, length, length, '\x80')[start + length - 1] = '\0';
    }
  }
}

void StaleNulls::note_undefined_keys(const consumer::Chunk& chunk, const consumer::Type& type,
                                     ByteSpan body) {
  ByteReader in(body);
  for (const consumer::Field& field : type.fields) {
    if (in.at_end()) return;
    const uint64_t key = field.is_pooled && !field.is_array ? consumer::Value{&field, in.rest()}.number() : 0;
    const auto is_undefined = [&](uint64_t candidate) {
      return chunk.constants().find(field.type, candidate).empty();
    };
    if (key != 0 && is_undefined(key) && is_undefined(0)) stale_keys_[&field] = key;
    skip_field(in, field);
  }
}

}  // namespace nfr::report
