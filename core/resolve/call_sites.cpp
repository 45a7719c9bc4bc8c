#include "core/resolve/call_sites.hpp"

#include "core/x86/decoder.hpp"

namespace symres {
namespace {

bool x86_call_ends_at(const Image& image, ModuleOffset end) {
  constexpr uint64_t kDirectCallSize = 5;
  const Bytes direct = image.bytes_at(end - kDirectCallSize);
  if (direct.u8(0) == 0xe8 && image.layout().is_code(end + sign_extend(direct.u32(1), 32))) return true;
  // An indirect call, less any prefix, is FF and up to six more bytes.
  for (uint64_t size = 2; size <= 7; ++size) {
    const Bytes code = image.bytes_at(end - size).slice(0, size);
    if (code.u8(0) != 0xff || ((code.u8(1) >> 3) & 6) != 2) continue;
    const auto instruction = x86::decode(code, 0, image.architecture().machine == Machine::x86_64);
    if (instruction && instruction->size == size) return true;
  }
  return false;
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
