#pragma once

#include "wine-support/logs/evidence/clues.hpp"

namespace symres::wine {

// Checks a clue against a file's headers and against where the file comes from.
Finding check_outline(const OutlineClue& clue, const CandidateFile& file);

}  // namespace symres::wine
