#include "wine-support/logs/evidence/fault_check.hpp"

#include "core/x86/assembly.hpp"
#include "core/x86/decoder.hpp"

namespace symres::wine {
namespace {

using FaultKind = FaultState::Kind;

// Checks one x86 instruction of an image against the state that a log describes.
class X86Fault {
 public:
  X86Fault(const FaultState& fault, const Image& image, ModuleOffset offset, RuntimeAddress base,
           x86::Instruction decoded, x86::Disassembly own)
      : fault_(fault),
        image_(image),
        next_(base + offset.value + decoded.size),
        base_(base),
        decoded_(decoded),
        own_(std::move(own)),
        parsed_(x86::parse_assembly(own_.text)),
        offset_(offset) {}

  [[nodiscard]] Finding check() const {
    if (!parsed_) return {};
    const auto logged = x86::parse_assembly(fault_.disassembly);
    const auto is_same = logged ? x86::is_same_instruction(*logged, *parsed_) : std::nullopt;
    if (is_same == false) return against(fmt::format("where the log has `{}`", tidy(fault_.disassembly)));
    if (fault_.kind == FaultKind::division && !contains(parsed_->mnemonic, "div"))
      return against("which does not divide");
    const Finding access = check_access();
    // The text comes from the process's own memory, so it outweighs a report of the access, which an emulator
    // can get wrong.
    if (is_same) return Finding::agrees(strength::kInstructionText + (access.strength / 2));
    return fault_.kind == FaultKind::division ? Finding::agrees(strength::kDataAddress) : access;
  }

 private:
  static std::string tidy(std::string_view text) {
    std::vector<std::string> words;
    for (const std::string_view word : split(text.substr(0, text.find('#')), " \t")) words.emplace_back(word);
    return join(words, " ");
  }

  [[nodiscard]] Finding against(std::string_view why) const {
    return Finding::against(Finding::Verdict::doubtful_code,
                            fmt::format("it has `{}` at {}, {}", tidy(own_.text), hex(offset_.value), why));
  }

  [[nodiscard]] bool uses_stack() const {
    const std::string_view name = parsed_->mnemonic;
    return decoded_.flow == x86::Flow::call || decoded_.flow == x86::Flow::ret || name.starts_with("push") ||
           name.starts_with("pop") || name.starts_with("leave") || name.starts_with("enter");
  }

  // Whether the instruction reaches memory that its operands do not spell out.
  [[nodiscard]] bool has_hidden_address() const {
    return std::ranges::any_of(std::array{"bt", "xlat", "maskmov", "vmaskmovdqu", "xsave", "xrstor", "leave"},
                               [&](const char* start) { return parsed_->mnemonic.starts_with(start); });
  }

  [[nodiscard]] Finding check_access() const {
    if (fault_.kind == FaultKind::other || fault_.kind == FaultKind::division) return {};
    if (decoded_.padding) return against("which is only padding");
    // Windows reports a general protection fault, which many instructions can raise, as an access to -1. Some
    // versions of Wine report it as a read from 0.
    const uint64_t address = fault_.data_address.value_or(0);
    const bool is_protection_fault =
        address == UINT64_MAX || address == UINT32_MAX || (address == 0 && decoded_.flow == x86::Flow::trap);
    if (is_protection_fault || has_hidden_address()) return {};
    const bool is_branch = decoded_.flow != x86::Flow::next && decoded_.target;
    const bool has_operand = !parsed_->memory.empty() && !is_branch && !parsed_->mnemonic.starts_with("lea");
    if (!has_operand && !uses_stack()) return against("which uses no memory");
    if (!uses_stack() && ((fault_.kind == FaultKind::read && !own_.may_read) ||
                          (fault_.kind == FaultKind::write && !own_.may_write)))
      return against(fault_.kind == FaultKind::read ? "which does not read" : "which does not write");
    return fault_.data_address ? check_address(address, has_operand) : Finding::agrees(0);
  }

  [[nodiscard]] Finding check_address(uint64_t address, bool has_operand) const {
    constexpr uint64_t kWidestAccess = 512;
    // An access that runs into a bad page is reported at the start of that page.
    const auto reaches = [&](uint64_t start) {
      return address == start || (address % kPageSize == 0 && address - start < kWidestAccess);
    };
    bool is_known = true;
    for (const x86::MemoryOperand& operand :
         has_operand ? parsed_->memory : std::vector<x86::MemoryOperand>()) {
      const auto start = address_of(operand);
      is_known &= start.has_value();
      if (start && (reaches(*start) || reaches(relocated(*start, operand))))
        return Finding::agrees(strength::kDataAddress);
    }
    if (uses_stack()) {
      const auto top = fault_.registers.get(Register::sp);
      if (!top || address + 64 - *top < 128) return Finding::agrees(top ? strength::kDataAddress : 0);
    }
    return is_known ? against(fmt::format("which with the log's registers does not touch {}", hex(address)))
                    : Finding::agrees(strength::kAccessKind);
  }

  [[nodiscard]] uint64_t wrap(uint64_t value) const {
    return image_.architecture().address_size == 8 ? value : value & UINT32_MAX;
  }

  // Returns what the address is if the loader has relocated the operand's displacement.
  [[nodiscard]] uint64_t relocated(uint64_t address, const x86::MemoryOperand& operand) const {
    const Layout& layout = image_.layout();
    const bool is_in_image =
        layout.offset_of(LinkAddress{wrap(operand.displacement.value_or(0))}).value < layout.size;
    return is_in_image ? wrap(address + base_.value - layout.base.address.value) : address;
  }

  [[nodiscard]] std::optional<uint64_t> value_of(const std::string& name) const {
    if (name.empty()) return 0;
    if (name == "rip") return base_.value == 0 ? std::nullopt : std::optional(next_.value);
    const auto named = register_named(name);
    const auto value = named ? fault_.registers.get(*named) : std::nullopt;
    return value && name.starts_with('e') ? *value & UINT32_MAX : value;
  }

  [[nodiscard]] std::optional<uint64_t> address_of(const x86::MemoryOperand& operand) const {
    const auto base = value_of(operand.base);
    const auto index = value_of(operand.index);
    if (!base || !index || !operand.displacement || operand.segment == "fs" || operand.segment == "gs")
      return std::nullopt;
    return wrap(*base + (*index * operand.scale) + *operand.displacement);
  }

  const FaultState& fault_;
  const Image& image_;
  RuntimeAddress next_;
  RuntimeAddress base_;
  x86::Instruction decoded_;
  x86::Disassembly own_;
  std::optional<x86::Assembly> parsed_;
  ModuleOffset offset_;
};

Finding check_arm64_fault(const FaultState& fault, Bytes code, ModuleOffset offset) {
  if (fault.kind == FaultKind::other || fault.kind == FaultKind::division) return {};
  const bool is_load_or_store = (code.u32(0) & 0x0a000000) == 0x08000000;
  const bool is_cache_operation = (code.u32(0) & 0xfff80000) == 0xd5080000;
  if (is_load_or_store || is_cache_operation) return Finding::agrees(strength::kAccessKind);
  return Finding::against(Finding::Verdict::doubtful_code,
                          fmt::format("its instruction at {} uses no memory", hex(offset.value)));
}

}  // namespace

Finding check_fault(const FaultState& fault, const Image& image, ModuleOffset offset, RuntimeAddress base) {
  const Machine machine = image.machine_at(offset);
  const bool is_x86 = machine == Machine::x86 || machine == Machine::x86_64;
  if (fault.is_arm && is_x86 && !image.is_hybrid())
    return Finding::against(Finding::Verdict::other_module,
                            fmt::format("it is for another machine ({})", word_for(machine)));
  const Bytes code = image.bytes_at(offset);
  if (code.empty()) return {};
  if (machine == Machine::arm64) return check_arm64_fault(fault, code, offset);
  const auto decoded = is_x86 ? x86::decode(code, offset.value, machine) : std::nullopt;
  const auto text = decoded ? x86::disassemble(code, machine) : std::nullopt;
  if (text) return X86Fault(fault, image, offset, base, *decoded, *text).check();
  if (!is_x86 || fault.kind == FaultKind::other) return {};
  return Finding::against(Finding::Verdict::doubtful_code,
                          fmt::format("it has no instruction at {}", hex(offset.value)));
}

}  // namespace symres::wine
