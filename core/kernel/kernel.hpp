#pragma once

#include "core/resolve/address_space.hpp"
#include "core/resolve/module_cache.hpp"

namespace symres {

// Says which kernel's addresses are to be named.
struct KernelRequest {
  // Names a copy of /proc/kallsyms; `modules`, `kcore` and `notes` are taken from beside it. The default is
  // the running kernel's.
  std::string kallsyms;
  std::string vmlinux;  // Default: the one that has the kernel's build-id

  // Holds what a recording says about the kernel that it was made on.
  struct Recorded {
    std::string symbol;  // _text, as a rule
    RuntimeRange text;   // From that symbol on
    std::string build_id;
  };
  std::optional<Recorded> recorded;
  bool from_other_boot = false;  // The addresses may be of another boot or machine
};

constexpr bool is_kernel_address(RuntimeAddress address) { return address.value >> 63 != 0; }

// Makes `space` name the kernel's addresses, or say why it cannot. It fails only for a file that the user
// named.
Result<void> add_kernel(const KernelRequest& request, ModuleCache& modules, AddressSpace& space);

}  // namespace symres
