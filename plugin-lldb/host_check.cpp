#include "plugin-lldb/host_check.hpp"

#include <dlfcn.h>
#include <link.h>

#include <map>
#include <span>

namespace symres::plugin {

MissingFunctions find_missing_functions() {
  static const int kInThisPlugin = 0;
  Dl_info self = {};
  link_map* plugin = nullptr;
  if (::dladdr1(&kInThisPlugin, &self, reinterpret_cast<void**>(&plugin), RTLD_DL_LINKMAP) == 0) return {};
  std::map<int64_t, uint64_t> entries;
  for (const ElfW(Dyn)* entry = plugin->l_ld; entry->d_tag != DT_NULL; ++entry)
    entries[entry->d_tag] = entry->d_un.d_val;
  // The dynamic linker has made these addresses.
  const auto table = [&](int64_t tag) {
    return static_cast<const char*>(self.dli_fbase) +
           (entries[tag] - (entries[tag] < plugin->l_addr ? 0 : plugin->l_addr));
  };
  if (entries[DT_PLTREL] != DT_RELA) return {};
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(table(DT_SYMTAB));
  MissingFunctions missing;
  for (const auto& [start, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    for (const ElfW(Rela) & use :
         std::span(reinterpret_cast<const ElfW(Rela)*>(table(start)), entries[size] / sizeof(ElfW(Rela)))) {
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(use.r_info)];
      const std::string name = table(DT_STRTAB) + symbol.st_name;
      if (name.find("4lldb") != std::string::npos && symbol.st_shndx == SHN_UNDEF &&
          ::dlsym(RTLD_DEFAULT, name.c_str()) == nullptr)
        (ELF64_ST_BIND(symbol.st_info) == STB_WEAK ? missing.optional : missing.needed) = name;
    }
  }
  return missing;
}

}  // namespace symres::plugin
