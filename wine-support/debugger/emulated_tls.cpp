#include "wine-support/debugger/emulated_tls.hpp"

#include "core/names/demangle.hpp"
#include "core/x86/decoder.hpp"
#include "core/x86/patterns.hpp"

namespace symres::wine {
namespace {

struct Definition {
  const PlacedModule* placed = nullptr;
  ModuleOffset offset;
};

std::optional<ModuleOffset> find_own_function(Module& module, std::string_view name) {
  const SymbolTable& table = module.table();
  for (size_t i = 0; i < table.claim_count(); ++i) {
    const RawSymbol claim = table.claim(i);
    if (undecorated(claim.name) == name && !x86::slot_of_jump_stub(module.image(), claim.start))
      return claim.start;
  }
  return std::nullopt;
}

// Finds a function in the module that calls it, or else in the only DLL of GCC's runtime that has it.
std::optional<Definition> find_definition(const AddressSpace& space, const PlacedModule& caller,
                                          std::string_view name) {
  Module& module = *caller.open()->module;
  if (const auto own = find_own_function(module, name)) return Definition{&caller, *own};
  std::vector<Definition> found;
  for (const PlacedModule& placed : space.modules()) {
    if (!is_gcc_runtime(placed.description().name) || !placed.open()) continue;
    if (const auto offset = find_own_function(*placed.open()->module, name))
      found.push_back({&placed, *offset});
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

// Returns the address of the variable that a function's straight path first passes to `callee`.
std::optional<uint64_t> variable_passed(const Definition& function, std::string_view callee) {
  constexpr int kMostInstructions = 32;
  Module& module = *function.placed->open()->module;
  const Image& image = module.image();
  const auto names_callee = [&](ModuleOffset offset) {
    const auto entry = module.table().find(offset);
    return entry && std::ranges::any_of(module.table().claims_of(*entry), [&](const RawSymbol& claim) {
             return contains(claim.name.text, callee);
           });
  };
  std::optional<uint64_t> variable;
  ModuleOffset next = function.offset;
  for (int i = 0; i < kMostInstructions; ++i) {
    const auto instruction = x86::decode(image.bytes_at(next), next.value, image.architecture().machine);
    if (!instruction || instruction->flow == x86::Flow::jump || instruction->flow == x86::Flow::ret) break;
    next = next + instruction->size;
    const ModuleOffset operand = x86::operand_before(image, next);
    const Region* section = instruction->size > 4 ? image.layout().section_at(operand) : nullptr;
    if (instruction->flow == x86::Flow::call) {
      if (names_callee(instruction->target ? ModuleOffset{*instruction->target} : operand)) return variable;
      variable.reset();
    } else if (section != nullptr && (section->name == ".bss" || section->name == ".data")) {
      variable = function.placed->address_of(operand).value;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_gcc_runtime(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.starts_with("libgcc_s_") || lower.starts_with("libwinpthread-");
}

std::optional<companion::EmulatedTls> find_emulated_tls(const AddressSpace& space, const PlacedModule& user) {
  constexpr uint64_t kZerosInFirstPage = kPageSize - companion::EmulatedTls::kZeroCount;
  const auto getter = find_definition(space, user, "__emutls_get_address");
  // The loader fills the first page with zeros after the headers, which end where the first section starts.
  const std::vector<Region>& sections = user.open()->module->image().layout().sections;
  if (!getter || sections.empty() || sections.front().file_offset.value > kZerosInFirstPage)
    return std::nullopt;
  const uint64_t zeros = user.base().value + kZerosInFirstPage;
  for (const std::string_view callee : {"TlsGetValue", "__gthr_win32_getspecific"}) {
    if (const auto slot = variable_passed(*getter, callee)) return companion::EmulatedTls{*slot, {}, zeros};
  }
  const auto key = variable_passed(*getter, "pthread_getspecific");
  const auto pthreads = key ? find_definition(space, *getter->placed, "pthread_getspecific") : std::nullopt;
  const auto slot = pthreads ? variable_passed(*pthreads, "TlsGetValue") : std::nullopt;
  return slot ? std::optional(companion::EmulatedTls{*key, slot, zeros}) : std::nullopt;
}

}  // namespace symres::wine
