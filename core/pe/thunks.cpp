#include "core/pe/thunks.hpp"

#include "core/model/instructions.hpp"

namespace symres::pe {
namespace {

constexpr uint64_t kX86JumpSize = 6;
constexpr uint64_t kArmThunkSize = 12;

bool is_x86_padding(uint8_t byte) { return byte == 0xcc || byte == 0x90; }

// Returns whether an indirect jump is a thunk. The same six bytes end any function whose last act is to call
// an import. A thunk stands alone: beside another thunk, or after padding or a return.
bool stands_alone(const std::vector<Thunk>& jumps, size_t index, const Region& section, Bytes code) {
  const auto adjoins = [&](const Thunk& first, const Thunk& second) {
    const Bytes gap = code.slice(first.range.end - section.range.begin, second.range.begin - first.range.end);
    return gap.size() < 16 && std::all_of(gap.data(), gap.data() + gap.size(), is_x86_padding);
  };
  if (index > 0 && adjoins(jumps[index - 1], jumps[index])) return true;
  const uint64_t at = jumps[index].range.begin - section.range.begin;
  constexpr uint8_t kReturn = 0xc3;
  constexpr uint8_t kRexW = 0x48;
  if (at == 0 || is_x86_padding(code.u8(at - 1)) || code.u8(at - 1) == kReturn) return true;
  const bool starts_run = index + 1 < jumps.size() && adjoins(jumps[index], jumps[index + 1]);
  return starts_run && code.u8(at - 1) != kRexW;
}

void find_x86_thunks(const PeImage& image, const Region& section,
                     const std::function<bool(ModuleOffset)>& is_slot, std::vector<Thunk>& thunks) {
  const Bytes code = image.contents_of(section);
  const bool relative = image.architecture().machine == Machine::x86_64;
  constexpr std::string_view kIndirectJump = "\xff\x25";
  std::vector<Thunk> jumps;
  // The search looks for the jump's second byte, which is the rarer one.
  for (size_t found = code.text().find(kIndirectJump[1], 1); found != std::string_view::npos;
       found = code.text().find(kIndirectJump[1], found + 1)) {
    const size_t at = found - 1;
    if (!code.slice(at).starts_with(kIndirectJump) || !code.holds(at, kX86JumpSize)) continue;
    const auto range = OffsetRange::of_size(section.range.begin + at, kX86JumpSize);
    const uint32_t operand = code.u32(at + 2);
    const ModuleOffset slot = relative ? range.end + sign_extend(operand, 32) : image.target_of(operand);
    if (is_slot(slot)) jumps.push_back({range, slot});
  }
  for (size_t i = 0; i < jumps.size(); ++i) {
    if (stands_alone(jumps, i, section, code)) thunks.push_back(jumps[i]);
  }
}

// Returns the part of a section around `window`, with room for the neighbours by which a thunk is judged.
Region part_around(Region section, OffsetRange window) {
  constexpr uint64_t kMargin = 64;
  const auto position = [&](ModuleOffset at) {
    return at < section.range.begin ? 0 : at - section.range.begin;
  };
  const uint64_t first = align_down(std::max(position(window.begin), kMargin) - kMargin, 4);
  const uint64_t end = std::min(position(window.end) + kMargin, section.file_size);
  section.range.begin = section.range.begin + first;
  section.file_offset = section.file_offset + first;
  section.file_size = std::max(first, end) - first;
  return section;
}

// Decodes: adrp x16, page; ldr x16, [x16, offset]; br x16
std::optional<ModuleOffset> arm64_thunk_slot(Bytes code, ModuleOffset at) {
  if (!arm64::is_adrp_x16(code.u32(0)) || (code.u32(4) & 0xffc003ff) != 0xf9400210 ||
      code.u32(8) != 0xd61f0200) {
    return std::nullopt;
  }
  return ModuleOffset{arm64::adrp_target(code.u32(0), at.value) + arm64::load_offset(code.u32(4))};
}

// Decodes: movw ip, low; movt ip, high; ldr.w pc, [ip]
std::optional<ModuleOffset> thumb_thunk_slot(Bytes code, const PeImage& image) {
  const auto pointer = thumb::value_moved_to_ip(code);
  if (!pointer || code.u32(8) != thumb::kLoadPcFromIp) return std::nullopt;
  return image.target_of(*pointer);
}

}  // namespace

std::vector<Thunk> find_jump_thunks(const PeImage& image, const std::function<bool(ModuleOffset)>& is_slot,
                                    std::optional<OffsetRange> window) {
  std::vector<Thunk> thunks;
  const Machine machine = image.architecture().machine;
  uint64_t searched = 0;
  for (const Region& whole : image.layout().sections) {
    if (!whole.executable) continue;
    // Sections that share their bytes could make a small file endless.
    searched += image.contents_of(whole).size();
    if (searched > image.file().size()) break;
    const Region section = window ? part_around(whole, *window) : whole;
    if (machine == Machine::x86 || machine == Machine::x86_64) {
      find_x86_thunks(image, section, is_slot, thunks);
    } else if (machine == Machine::arm || machine == Machine::arm64) {
      const Bytes code = image.contents_of(section);
      for (uint64_t at = 0; code.holds(at, kArmThunkSize); at += machine == Machine::arm ? 2 : 4) {
        const ModuleOffset start = section.range.begin + at;
        const auto slot = machine == Machine::arm ? thumb_thunk_slot(code.slice(at), image)
                                                  : arm64_thunk_slot(code.slice(at), start);
        if (slot && is_slot(*slot)) thunks.push_back({OffsetRange::of_size(start, kArmThunkSize), *slot});
      }
    }
  }
  return thunks;
}

// A delay-load thunk puts the slot's address in a register and jumps to a helper that the whole DLL shares.
std::optional<Thunk> find_delay_load_thunk(const PeImage& image, ModuleOffset slot) {
  const Architecture& architecture = image.architecture();
  const ModuleOffset target = image.target_of(image.bytes_at(slot).integer(0, architecture.address_size));
  const ModuleOffset start{architecture.machine == Machine::arm ? align_down(target.value, 2) : target.value};
  const Bytes code = image.bytes_at(start);
  constexpr uint8_t kJump = 0xe9;
  uint64_t size = 0;
  if (architecture.machine == Machine::x86_64 && code.starts_with("\x48\x8d\x05") && code.u8(7) == kJump) {
    if (start + 7 + sign_extend(code.u32(3), 32) == slot) size = 12;
  } else if (architecture.machine == Machine::x86 && code.starts_with("\xb8") && code.u8(5) == kJump) {
    if (image.target_of(code.u32(1)) == slot) size = 10;
  } else if (architecture.machine == Machine::arm64 && arm64::is_adrp(code.u32(0))) {
    if (arm64::adrp_target(code.u32(0), start.value) == align_down(slot.value, kPageSize))
      size = kArmThunkSize;
  } else if (const auto pointer = thumb::value_moved_to_ip(code);
             pointer && architecture.machine == Machine::arm) {
    if (image.target_of(*pointer) == slot) size = kArmThunkSize;
  }
  if (size == 0 || !image.layout().is_code(start)) return std::nullopt;
  return Thunk{OffsetRange::of_size(start, size), slot};
}

}  // namespace symres::pe
