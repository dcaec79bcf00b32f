#include "report/print/carried_fields.hpp"

#include "jfr/consumer/joiner.hpp"

namespace nfr::report {

using consumer::Datum;

void CarriedFields::begin_chunk(const consumer::Chunk& chunk) {
  if (run_ != chunk.outline().run || metadata_ != chunk.outline().metadata) carried_.clear();
  run_ = chunk.outline().run;
  metadata_ = chunk.outline().metadata;
  substitutes_.clear();
  earlier_ = carried_;

  std::vector<const uint8_t*> last_bodies(metadata_->types().size());
  std::vector<bool> is_settled(last_bodies.size());
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    const size_t index = metadata_->index_of(type);
    last_bodies[index] = body.data();
    if (is_settled[index]) return;
    follow(chunk, type, body);
    is_settled[index] = !substitutes_.contains(body.data());
  });
  carry_from(chunk, last_bodies);
}

void CarriedFields::follow(const consumer::Chunk& chunk, const consumer::Type& type, ByteSpan body) {
  Datum::Cursor parts = Datum(chunk, type, body).parts();
  for (Datum part; parts.next(part);) {
    const auto carried = carried_.find(part.field());
    if (carried == carried_.end()) continue;
    if (part.key() == carried->second.key && bool(part) != bool(carried->second.value)) {
      substitutes_[body.data()].push_back(carried->second.value);
    } else {
      carried_.erase(carried);
    }
  }
}

void CarriedFields::carry_from(const consumer::Chunk& chunk, std::span<const uint8_t* const> last_bodies) {
  const auto remnant = std::make_shared<Remnant>();
  remnant->bytes = consumer::Joiner().add(chunk, [&](const consumer::Type& type, ByteSpan body) {
    return body.data() == last_bodies[metadata_->index_of(type)];
  });
  consumer::ChunkOutline outline = chunk.outline();
  outline.bytes = as_bytes(remnant->bytes);
  outline.header = ChunkHeader::decode(outline.bytes);
  remnant->chunk = consumer::Chunk::open(outline);
  if (!remnant->chunk) return;
  remnant->chunk->for_each_event([&](const consumer::Type& type, ByteSpan body) {
    Datum::Cursor parts = Datum(*remnant->chunk, type, body).parts();
    for (Datum part; parts.next(part);) {
      if (part.key()) carried_.try_emplace(part.field(), Carried{*part.key(), part, remnant});
    }
  });
}

}  // namespace nfr::report
