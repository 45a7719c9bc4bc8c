#include "core/resolve/call_sites.hpp"

#include "core/x86/patterns.hpp"

namespace symres {
namespace {

x86::CallEnding x86_call_ending(const Image& image, ModuleOffset end) {
  const Region& section = *image.layout().section_at(end - 1);
  const uint64_t size = std::min(x86::kLongestCall, end - section.range.begin);
  return x86::call_ending(image.bytes_at(end - size).slice(0, size), end.value, image.machine_at(end - 1));
}

bool x86_call_ends_at(const Image& image, ModuleOffset end) {
  const x86::CallEnding ending = x86_call_ending(image, end);
  return ending.indirect || (ending.direct_target && image.layout().is_code({*ending.direct_target}));
}

// Returns the slot of a six-byte `call *slot` or `jmp *slot` that starts with `opcode`.
std::optional<ModuleOffset> x86_slot_at(const Image& image, ModuleOffset start, std::string_view opcode) {
  const Bytes code = image.bytes_at(start);
  if (!code.starts_with(opcode) || !code.holds(2, 4)) return std::nullopt;
  return image.machine_at(start) == Machine::x86_64 ? start + 6 + sign_extend(code.u32(2), 32)
                                                    : image.target_of(code.u32(2));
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
  const Machine machine = image.machine_at(offset - 1);
  if (machine != Machine::x86 && machine != Machine::x86_64 && machine != Machine::arm64)
    return Agreement::cannot_tell;
  const bool found = machine == Machine::arm64
                         ? offset.value % 4 == 0 && is_arm64_call(image.bytes_at(offset - 4).u32(0))
                         : x86_call_ends_at(image, offset);
  return found ? Agreement::match : Agreement::mismatch;
}

ModuleOffset past_jump_thunk(const Image& image, ModuleOffset start) {
  const Bytes code = image.bytes_at(start);
  const bool is_x86 = image.machine_at(start) == Machine::x86 || image.machine_at(start) == Machine::x86_64;
  return is_x86 && code.u8(0) == 0xe9 ? start + 5 + sign_extend(code.u32(1), 32) : start;
}

CallTarget call_target(const Image& image, ModuleOffset offset) {
  if (follows_call(image, offset) != Agreement::match) return {};
  if (image.machine_at(offset - 1) == Machine::arm64) {
    const uint32_t word = image.bytes_at(offset - 4).u32(0);
    return word >> 26 == 0x25 ? CallTarget{.code = offset - 4 + (sign_extend(word, 26) * 4)} : CallTarget();
  }
  if (const auto slot = x86_slot_at(image, offset - 6, "\xff\x15")) return {.slot = slot};
  const auto direct = x86_call_ending(image, offset).direct_target;
  if (!direct || !image.layout().is_code({*direct})) return {};
  const ModuleOffset target = past_jump_thunk(image, {*direct});
  const auto slot = x86_slot_at(image, target, "\xff\x25");
  return slot ? CallTarget{.slot = slot} : CallTarget{.code = target};
}

}  // namespace symres
