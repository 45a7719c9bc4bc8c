#include "core/locate/verify.hpp"

#include <zlib.h>

#include "core/breakpad/sym_image.hpp"

namespace symres {
namespace {

const Region* first_code(const Image& image) {
  if (const Region* text = image.layout().section_named(".text")) return text;
  const auto& sections = image.layout().sections;
  const auto found = std::ranges::find_if(sections, &Region::executable);
  return found == sections.end() ? nullptr : &*found;
}

Verdict compare_code(const Image& image, const Image& candidate) {
  const Region* theirs = first_code(candidate);
  if (theirs == nullptr) return {Agreement::mismatch, "it has no id and no code section to compare"};
  const Region* ours = image.layout().section_named(theirs->name);
  if (ours != nullptr && ours->range != theirs->range) {
    return {Agreement::mismatch,
            fmt::format("it is for another build: its {} has {} bytes at {}, not {} at {}", ours->name,
                        theirs->range.size(), hex(theirs->range.begin.value), ours->range.size(),
                        hex(ours->range.begin.value))};
  }
  const Bytes code = candidate.contents_of(*theirs);
  const Bytes own_code = image.bytes_at(theirs->range.begin).slice(0, code.size());
  // In memory, code has been relocated and may hold breakpoints.
  if (code.empty() || own_code.empty() || image.is_from_memory()) {
    return {Agreement::cannot_tell, "only its name and layout agree"};
  }
  if (own_code.text() != code.text())
    return {Agreement::mismatch, "it is for another build: its code differs"};
  return {Agreement::match, "its code is the same"};
}

}  // namespace

Verdict verify_debug_file(const Image& image, const Image& candidate, bool named_by_link) {
  const std::string file_key =
      is_debug_only(candidate, Source::breakpad) ? breakpad::id_of(image) : image.identity().debug_id;
  const std::string& offered = candidate.identity().debug_id;
  const Agreement ids = compare_ids(file_key, offered);
  if (ids == Agreement::match) return {ids, "its id matches"};
  if (ids == Agreement::mismatch) {
    return {ids,
            fmt::format("it is for another build: its id is {}, and the image wants {}", offered, file_key)};
  }
  if (dynamic_cast<const DebugOnlyImage*>(&candidate) != nullptr) {
    return {Agreement::mismatch, "the image and this file share no id to match them by"};
  }
  if (candidate.format() != image.format() || candidate.architecture() != image.architecture()) {
    return {Agreement::mismatch, "it is for another kind of machine"};
  }

  Verdict code = compare_code(image, candidate);
  const auto& link = image.debug_links().debuglink;
  if (!link || (!named_by_link && code.agreement != Agreement::cannot_tell)) return code;
  const auto crc = static_cast<uint32_t>(crc32_z(0, candidate.file().data(), candidate.file().size()));
  if (crc == link->crc) return {Agreement::match, "its checksum matches"};
  return {
      Agreement::mismatch,
      fmt::format("it is for another build: its CRC is {:08x}, and the image wants {:08x}", crc, link->crc)};
}

LinkAddress base_in_debug_file(const Image& image, const Image& candidate) {
  const Region* ours = image.layout().section_named(".text");
  const Region* theirs = candidate.layout().section_named(".text");
  if (ours == nullptr || theirs == nullptr) return candidate.layout().base.address;
  return candidate.layout().link_address_of(theirs->range.begin) - ours->range.begin.value;
}

}  // namespace symres
