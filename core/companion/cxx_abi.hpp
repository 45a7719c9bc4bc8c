#pragma once

#include "core/model/types.hpp"
#include "core/resolve/module.hpp"

// Windows has two C++ ABIs, Microsoft's and MinGW's. They return small classes differently.
namespace symres::companion {

enum class CxxAbi : uint8_t { msvc, mingw };

// Goes by which of the two manglings the module has more of, since either compiler can write either debug
// format.
CxxAbi cxx_abi_of(Module& module);

enum class ResultPlace : uint8_t { registers, memory, unknown };

// Says where a function returns a class that would fit a register. A PDB does not record whether a special
// member is `= default`, so the place may not be known.
ResultPlace place_of_small_result(TypeSource& types, const Type& signature, CxxAbi abi);

}  // namespace symres::companion
