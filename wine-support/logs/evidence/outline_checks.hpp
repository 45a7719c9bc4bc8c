#pragma once

#include "wine-support/logs/evidence/clues.hpp"

namespace symres::wine {

// Checks a clue against a file's headers and against where the file comes from.
Finding check_headers(const HeaderClue& clue, const CandidateFile& file);

}  // namespace symres::wine
