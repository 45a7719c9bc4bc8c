#pragma once

#include "core/model/image.hpp"
#include "core/process/process.hpp"

namespace symres::wine {

// A PE or ELF that a process has loaded.
struct MappedImage {
  Format format = Format::pe;
  RuntimeRange range;
  Mapping file;                     // One of its mappings, with a path if any has one
  Identity identity;                // From the header in memory; unknown if that cannot be read
  uint64_t unused_prefix_size = 0;  // How much of the start of `range` is not the image's
};

// The first pages of file mappings, by their start and inode, kept from one scan of a process to the next.
using HeaderPages = std::map<std::pair<RuntimeAddress, uint64_t>, std::string>;

// Finds images by their headers, not by file ending or by a debugger's list of libraries, which
// Wine's preloader leaves empty. It reads one page per candidate and opens no file that it need not.
std::vector<MappedImage> find_mapped_images(Process& process, const std::vector<Mapping>& mappings,
                                            const std::string& sysroot, HeaderPages& pages);

// Where the file of a mapping may be on this machine, the surest first.
std::vector<std::string> paths_to_mapped_file(Process& process, const Mapping& mapping,
                                              const std::string& sysroot);

}  // namespace symres::wine
