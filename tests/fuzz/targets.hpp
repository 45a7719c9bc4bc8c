#pragma once

#include "core/base/bytes.hpp"

// Each gives any bytes to one family of parsers, and to what uses their results. It aborts if a promise is
// broken.
namespace symres::fuzz {

void read_pe(Bytes input);
void read_elf(Bytes input);
void read_pdb(Bytes input);
void unwind_through(Bytes input);
void read_dump(Bytes input);
void read_log(Bytes input);
void read_index(Bytes input);
void read_protocol(Bytes input);
void read_name(Bytes input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

inline void ignore(const std::string& /*warning*/) {}

}  // namespace symres::fuzz
