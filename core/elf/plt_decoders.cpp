#include "core/elf/plt_decoders.hpp"

#include <bit>

#include "core/model/instructions.hpp"

namespace symres::elf {
namespace {

using namespace std::string_view_literals;

// Consumes instructions from the start of a candidate stub.
class Matcher {
 public:
  explicit Matcher(Bytes code) : code_(code) {}

  [[nodiscard]] uint64_t position() const { return position_; }
  [[nodiscard]] Bytes rest() const { return code_.slice(position_); }
  void skip(uint64_t size) { position_ += size; }

  bool take(std::string_view opcode, uint64_t operand_size = 0) {
    if (!rest().starts_with(opcode) || !rest().holds(opcode.size(), operand_size)) return false;
    position_ += opcode.size() + operand_size;
    return true;
  }

  bool take_word(uint32_t value, uint32_t mask = UINT32_MAX) {
    if (!rest().holds(0, 4) || (rest().u32(0) & mask) != value) return false;
    position_ += 4;
    return true;
  }

  [[nodiscard]] uint32_t last_word() const { return code_.u32(position_ - 4); }

 private:
  Bytes code_;
  uint64_t position_ = 0;
};

bool take_x86_padding(Matcher& code) {
  constexpr std::array kPaddings = {"\xcc"sv,
                                    "\x90"sv,
                                    "\x66\x90"sv,
                                    "\x0f\x1f\x00"sv,
                                    "\x0f\x1f\x40\x00"sv,
                                    "\x0f\x1f\x44\x00\x00"sv,
                                    "\x66\x0f\x1f\x44\x00\x00"sv};
  return std::ranges::any_of(kPaddings, [&](std::string_view padding) { return code.take(padding); });
}

// Decodes: [endbr] [mov index, reg] [bnd] jmp *slot [push index; jmp resolver] [padding]
std::optional<PltStub> decode_x86(Matcher code, LinkAddress start, bool is_x64) {
  code.take(is_x64 ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb");
  code.take(is_x64 ? "\x41\xbb" : "\xb9", 4);  // mold passes the index in a register.
  code.take("\xf2");
  PltStub stub{.start = start};
  if (code.take("\xff\x25", 4)) {
    stub.slot = is_x64 ? start.value + code.position() + sign_extend(code.last_word(), 32) : code.last_word();
  } else if (!is_x64 && code.take("\xff\xa3", 4)) {
    stub.slot = sign_extend(code.last_word(), 32);
    stub.from_got_base = true;
  } else {
    return std::nullopt;
  }
  if (code.take("\x68", 4)) code.take("\xe9", 4);
  while ((start.value + code.position()) % 16 != 0 && take_x86_padding(code)) {
  }
  stub.size = code.position();
  return stub;
}

// Decodes: [bti c] adrp x16, page; ldr x17, [x16, offset]; [add x16, x16, offset] [autia1716] br x17; [nop]
std::optional<PltStub> decode_arm64(Matcher code, LinkAddress start) {
  code.take_word(0xd503245f);
  const uint32_t adrp = code.rest().u32(0);
  if (!arm64::is_adrp_x16(adrp)) return std::nullopt;
  const uint64_t page = arm64::adrp_target(adrp, start.value + code.position());
  code.skip(4);
  if (!code.take_word(0xf9400211, 0xffc003ff)) return std::nullopt;
  const uint64_t slot = page + arm64::load_offset(code.last_word());
  code.take_word(0x91000210, 0xffc003ff);
  code.take_word(0xd503219f);
  if (!code.take_word(0xd61f0220)) return std::nullopt;
  constexpr uint64_t kLongestStub = 24;
  while (code.position() < kLongestStub && code.take_word(0xd503201f)) {
  }
  return PltStub{.start = start, .size = code.position(), .slot = slot};
}

// Decodes: movw ip, low; movt ip, high; add ip, pc; ldr.w pc, [ip]; a filler
std::optional<PltStub> decode_thumb(Bytes code, LinkAddress start) {
  constexpr uint16_t kAddPcToIp = 0x44fc;
  const auto distance = thumb::value_moved_to_ip(code);
  if (!distance || code.u16(8) != kAddPcToIp || code.u32(10) != thumb::kLoadPcFromIp) return std::nullopt;
  return PltStub{
      .start = start, .size = 16, .slot = (start.value + 12 + *distance) & UINT32_MAX, .thumb_size = 16};
}

// Decodes: [bx pc; nop], then either: add ip, pc, n; add ip, ip, n ...; ldr pc, [ip, n]! or: ldr ip,
// distance; add ip, ip, pc; ldr pc, [ip]; distance
std::optional<PltStub> decode_arm(Matcher code, LinkAddress start) {
  constexpr uint32_t kOpcode = 0xfffff000;
  const auto immediate = [&] {
    return std::rotr(code.last_word() & 0xff, static_cast<int>((code.last_word() >> 7) & 0x1e));
  };
  PltStub stub{.start = start, .thumb_size = code.take_word(0x4778, 0xffff) ? 4U : 0U};
  const uint64_t pc = start.value + code.position() + 8;
  if (code.take_word(0xe28fc000, kOpcode)) {
    stub.slot = pc + immediate();
    while (code.take_word(0xe28cc000, kOpcode)) stub.slot += immediate();
    if (!code.take_word(0xe5bcf000, kOpcode)) return std::nullopt;
    stub.slot += code.last_word() & 0xfff;
    code.take_word(0xd4d4d4d4);  // lld's filler
  } else if (code.take_word(0xe59fc004) && code.take_word(0xe08cc00f) && code.take_word(0xe59cf000)) {
    stub.slot = pc + 4 + code.rest().u32(0);
    code.skip(4);
  } else {
    return std::nullopt;
  }
  stub.slot &= UINT32_MAX;
  stub.size = code.position();
  return stub;
}

std::optional<PltStub> decode_stub(Machine machine, Bytes code, LinkAddress start) {
  if (machine == Machine::arm64) return decode_arm64(Matcher(code), start);
  if (machine != Machine::arm) return decode_x86(Matcher(code), start, machine == Machine::x86_64);
  const auto stub = decode_arm(Matcher(code), start);
  return stub ? stub : decode_thumb(code, start);
}

}  // namespace

void decode_plt(Machine machine, Bytes code, LinkAddress address, std::vector<PltStub>& stubs) {
  const uint64_t alignment = machine == Machine::x86 || machine == Machine::x86_64 ? 8 : 4;
  for (uint64_t at = 0; at < code.size();) {
    const auto stub = decode_stub(machine, code.slice(at), address + at);
    if (stub) stubs.push_back(*stub);
    at = align_up(at + (stub ? stub->size : 1), alignment);
  }
}

}  // namespace symres::elf
