#include "core/resolve/call_sites.hpp"

#include "core/x86/patterns.hpp"

namespace symres {
namespace {

bool x86_call_ends_at(const Image& image, ModuleOffset end) {
  const Region& section = *image.layout().section_at(end - 1);
  const uint64_t size = std::min(x86::kLongestCall, end - section.range.begin);
  const x86::CallEnding ending = x86::call_ending(image.bytes_at(end - size).slice(0, size), end.value,
                                                  image.architecture().machine == Machine::x86_64);
  return ending.indirect || (ending.direct_target && image.layout().is_code({*ending.direct_target}));
}

bool is_arm64_call(uint32_t word) {
  const bool direct = (word & 0xfc000000) == 0x94000000;
  const bool through_register = (word & 0xfefff000) == 0xd63f0000;
  return direct || through_register;
}

}  // namespace

Agreement follows_call(const Image& image, ModuleOffset offset) {
  const Region* section = image.layout().section_at(offset - 1);
  if (section == nullptr || !section->executable) return Agreement::mismatch;
  if (section->file_size < offset - section->range.begin) return Agreement::cannot_tell;
  const Machine machine = image.architecture().machine;
  if (machine != Machine::x86 && machine != Machine::x86_64 && machine != Machine::arm64)
    return Agreement::cannot_tell;
  const bool found = machine == Machine::arm64
                         ? offset.value % 4 == 0 && is_arm64_call(image.bytes_at(offset - 4).u32(0))
                         : x86_call_ends_at(image, offset);
  return found ? Agreement::match : Agreement::mismatch;
}

}  // namespace symres
