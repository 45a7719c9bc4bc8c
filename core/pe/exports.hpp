#pragma once

#include "core/pe/pe_image.hpp"

namespace symres::pe {

void claim_exports(const PeImage& image, SymbolClaims& claims);
std::vector<Forwarder> read_forwarders(const PeImage& image);

// Returns where the export of this name is. Returns nothing for a forwarder, or if the image is no PE.
std::optional<ModuleOffset> find_export(const Image& image, std::string_view name);

}  // namespace symres::pe
