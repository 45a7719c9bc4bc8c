#pragma once

#include "core/pe/pe_image.hpp"

namespace symres::pe {

void claim_exports(const PeImage& image, SymbolClaims& claims);
std::vector<Forwarder> read_forwarders(const PeImage& image);

}  // namespace symres::pe
