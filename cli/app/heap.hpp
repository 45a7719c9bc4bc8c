#pragma once

namespace symres::cli {

// Most of a short run goes to page faults. This makes the allocator reuse its memory, and take large pages
// once a run proves to need much.
void tune_heap();

}  // namespace symres::cli
