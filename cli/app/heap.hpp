#pragma once

namespace symres::cli {

// Makes the allocator reuse its memory, and take large pages once a run proves to need much. Otherwise most
// of a short run goes to page faults.
void tune_heap();

}  // namespace symres::cli
