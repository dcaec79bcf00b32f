#include "jfr/symbolize/stack_renamer.hpp"

#include "utilities/text.hpp"
#include "utilities/unnamed_code.hpp"

namespace nfr::jfr {
namespace {

// Any number of functions may refer to one text.
constexpr size_t kMaxCopiedText = 64 << 10;

bool is_type(uint64_t key, FrameType type) { return key == static_cast<uint64_t>(type); }

}  // namespace

StackRenamer::StackRenamer(const consumer::Chunk& chunk, Constants& constants, ModuleLedger& modules)
    : chunk_(chunk), constants_(constants), modules_(modules) {
  const consumer::Type* library_type = chunk.metadata().find("jdk.NativeLibrary");
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    if (&type == addresses_.event_type()) addresses_.add_event(body);
    if (&type == library_type) add_library(consumer::Datum(chunk, type, body));
  });
}

void StackRenamer::add_library(const consumer::Datum& event) {
  const std::string path = event["name"].text(kMaxCopiedText);
  const std::string build_id = event["buildId"].text(kMaxCopiedText);
  if (!build_id.empty()) paths_.try_emplace(build_id, path);
  builds_.emplace(base_name(path), build_id);
}

std::string StackRenamer::symbol(uint64_t key) const {
  ByteReader in(chunk_.constants().find(symbol_type_, key));
  std::string storage;
  return std::string(consumer::read_string(in, storage, kMaxCopiedText));
}

PoolKey StackRenamer::copy_symbol(uint64_t key) {
  const auto [copy, is_new] = symbols_.try_emplace(key);
  if (is_new && !chunk_.constants().find(symbol_type_, key).empty())
    copy.value() = constants_.symbol(symbol(key));
  return copy->second;
}

std::string StackRenamer::name_in(const consumer::Type* pool, uint64_t key) const {
  return symbol(
      consumer::FieldPicker<1>(pool, {"name"}).find(chunk_.constants().find(pool, key))[0].number());
}

// The frames of the first release have no build id, so the list of libraries must tell it.
LateModule& StackRenamer::module_of(const std::string& name, const std::string& build_id) {
  std::string id = build_id;
  bool is_ambiguous = false;
  if (const auto [first, last] = builds_.equal_range(name);
      addresses_.event_type() == nullptr && id.empty() && first != last) {
    is_ambiguous =
        std::any_of(first, last, [&, one = first](const auto& other) { return other.second != one->second; });
    if (!is_ambiguous) id = first->second;
  }
  LateModule& module = modules_.module(name, id);
  module.is_ambiguous = module.is_ambiguous || is_ambiguous;
  if (const auto path = paths_.find(id); path != paths_.end()) module.build.path = path->second;
  return module;
}

StackRenamer::OldMethod& StackRenamer::method(uint64_t key) {
  std::unique_ptr<OldMethod>& known = methods_[key];
  if (known != nullptr) return *known;
  known = std::make_unique<OldMethod>();
  ByteReader fields(chunk_.constants().find(method_type_, key));
  if (fields.at_end()) return *known;
  ByteReader owner(chunk_.constants().find(class_type_, read_varint(fields)));
  const std::string build_id = name_in(build_type_, read_varint(owner));
  known->module = &module_of(symbol(read_varint(owner)), build_id);
  known->file = name_in(file_type_, read_varint(owner));
  known->name = name_from_recording(known->module->name, symbol(read_varint(fields)));
  known->descriptor = symbol(read_varint(fields));
  read_varint(fields);
  known->is_hidden = fields.byte() != 0;
  const bool has_no_file = known->name == "[unknown]" || known->name == "[kernel]";
  known->module->has_no_file = known->module->has_no_file || has_no_file;
  known->is_unnamed = has_no_file || offset_in_name(known->module->name, known->name);
  return *known;
}

PoolKey StackRenamer::copy_of(OldMethod& method) {
  if (method.copy == PoolKey::kNull && method.module != nullptr)
    method.copy = constants_.method_with_descriptor(
        {method.module->name, method.module->build.build_id, method.file, method.is_hidden}, method.name,
        method.descriptor);
  return method.copy;
}

// Empty if nothing better is known. `address` is 0 if it is not recorded.
std::optional<NamedPlace> StackRenamer::rename(OldMethod& holder, uint64_t address, bool has_line,
                                               PlaceNumbers& numbers) {
  // A frame with a file has had all that debug data tells. A stub is named by its code, which a debug file
  // lacks.
  if (holder.module == nullptr || !holder.file.empty() || holder.name.ends_with("@plt")) return std::nullopt;
  LateModule& module = *holder.module;
  const uint64_t nearest = address != 0 ? address : offset_in_name(module.name, holder.name).value_or(0);
  const std::span<const SourceFrame> frames =
      nearest != 0 ? modules_.describe(module, nearest) : std::span<const SourceFrame>();
  if (frames.empty() ||
      (!holder.is_unnamed && frames.back().file.empty() && (has_line || frames.back().line == 0)))
    return std::nullopt;
  module.has_gained = true;
  const CodeOwner owner{module.name, module.build.build_id, "", holder.is_hidden};
  if (address != 0) return encode_place(constants_, numbers, owner, frames, address);
  module.has_gained_names_only = true;
  const SourceFrame function{frames.back().function};
  return encode_place(constants_, numbers, owner, {&function, 1}, std::nullopt);
}

StackRenamer::NewPlace StackRenamer::make_place(std::span<const OldFrame> frames) {
  const OldFrame& last = frames.back();
  OldMethod& holder = method(last.method);
  const uint64_t address = addresses_.find(last.method, last.place);
  if (std::optional<NamedPlace> renamed = rename(holder, address, last.line != 0, numbers_)) {
    instructions_[consumer::CodeAddresses::key_of(last.method, address)] = {renamed->function,
                                                                            renamed->inlined};
    return {std::move(*renamed), holder.module};
  }
  NewPlace copy{{}, holder.module, is_type(last.type, FrameType::kKernel) && !is_placeholder(holder.name)};
  for (const OldFrame& frame : frames) {
    const PoolKey key = copy_method(frame.method);
    copy.add_frame(key, static_cast<int>(frame.line), static_cast<FrameType>(frame.type & 0x7f),
                   &frame == &last && address != 0 ? numbers_.add(key, address) : 0);
  }
  copy.is_unnamed = holder.is_unnamed;
  return copy;
}

// A place tells all its frames. Without one, a single frame is told by its line and type.
const StackRenamer::NewPlace& StackRenamer::place_of(std::span<const OldFrame> frames) {
  constexpr uint64_t kWithoutPlace = uint64_t{1} << 31;
  const OldFrame& last = frames.back();
  if (last.place >= kWithoutPlace ||
      (last.place == 0 && (frames.size() > 1 || last.line >> 28 != 0 || last.type > 7)))
    return uncached_ = make_place(frames);
  const uint64_t key = consumer::CodeAddresses::key_of(
      last.method, last.place != 0 ? last.place : kWithoutPlace | last.line << 3 | last.type);
  if (const auto known = places_.find(key); known != places_.end()) return known->second;
  return places_.emplace(key, make_place(frames)).first->second;
}

StackRenamer::NewStack StackRenamer::make_stack(ByteSpan fields, std::optional<uint64_t> leaf_place) {
  NewStack stack{.first_unnamed = static_cast<uint32_t>(unnamed_.size())};
  ByteReader in(fields);
  const bool is_truncated = in.byte() != 0;
  size_t count = 0;
  bool is_in_kernel = true;
  encoded_.clear();
  for (uint64_t left = consumer::read_count(in); left > 0; left--) {
    OldFrame& frame =
        group_.emplace_back(OldFrame{read_varint(in), read_varint(in), read_varint(in), read_varint(in)});
    if (is_type(frame.type, FrameType::kInlined) && left > 1) continue;
    const bool is_apart = count == 0 && leaf_place;
    if (is_apart) frame.place = *leaf_place;
    const NewPlace& place = place_of(group_);
    group_.clear();
    if (is_apart) {
      stack.leaf_place = place.place;
      place.append_without_place(encoded_);
    } else {
      encoded_ += place.bytes;
    }
    count += place.count;
    if (place.is_unnamed) {
      if (is_in_kernel && stack.unnamed_leaf == nullptr) stack.unnamed_leaf = place.module;
      if (std::find(unnamed_.begin() + stack.first_unnamed, unnamed_.end(), place.module) == unnamed_.end())
        unnamed_.push_back(place.module);
    }
    is_in_kernel = is_in_kernel && place.is_in_kernel;
  }
  stack.key = constants_.stack(is_truncated, count, encoded_);
  stack.unnamed_count = static_cast<uint32_t>(unnamed_.size()) - stack.first_unnamed;
  return stack;
}

StackRenamer::NewStack& StackRenamer::stack(uint64_t key, std::optional<uint64_t> leaf_place) {
  const auto [entry, is_new] =
      stacks_[leaf_place ? 1 : 0].try_emplace(consumer::CodeAddresses::key_of(key, leaf_place.value_or(0)));
  if (const ByteSpan fields = is_new ? chunk_.constants().find(stack_type_, key) : ByteSpan();
      !fields.empty())
    entry.value() = make_stack(fields, leaf_place);
  return entry.value();
}

// The samples of the first release get no inlined functions, so neither do their instructions.
std::pair<PoolKey, PoolKey> StackRenamer::functions_at(uint64_t function, uint64_t inlined,
                                                       uint64_t address) {
  const auto known = instructions_.find(consumer::CodeAddresses::key_of(function, address));
  if (known != instructions_.end()) return known->second;
  PlaceNumbers unused;
  const std::optional<NamedPlace> renamed =
      rename(method(function), addresses_.event_type() != nullptr ? address : 0, false, unused);
  return renamed ? std::pair(renamed->function, renamed->inlined)
                 : std::pair(copy_method(function), copy_method(inlined));
}

void StackRenamer::count_unnamed() {
  for (const auto& stacks : stacks_) {
    for (const auto& [key, stack] : stacks) {
      if (stack.unnamed_leaf != nullptr) stack.unnamed_leaf->unnamed_samples += stack.samples;
      for (LateModule* module : std::span(unnamed_).subspan(stack.first_unnamed, stack.unnamed_count))
        module->unnamed_total += stack.samples;
    }
  }
}

}  // namespace nfr::jfr
