#include "core/pdb/functions.hpp"

#include "core/base/limits.hpp"

namespace symres::pdb {

using enum llvm::codeview::SymbolKind;

void FunctionCollector::add(const Record& record) {
  if (const auto procedure = as_procedure(record)) {
    begin_procedure(*procedure);
  } else if (const auto thunk = as_thunk(record)) {
    enter(nullptr);
    if (with_thunks_) begin_procedure(*thunk);
  } else if (record.kind == S_SEPCODE) {
    begin_separated_code(record.body);
  } else if (record.kind == S_INLINESITE || record.kind == S_INLINESITE2) {
    begin_site(record.body.u32(8), record.body.slice(record.kind == S_INLINESITE ? 12 : 16));
  } else if (record.kind == S_INLINESITE_END && current_ != nullptr && open_site_ != kNoIndex) {
    open_site_ = current_->sites[open_site_].parent;
  }
  if (keeps_records_) keep(record);
}

void FunctionCollector::keep(const Record& record) {
  if (open_scopes_ == 0) {
    outer_records_.push_back(record);
    return;
  }
  if (current_ != nullptr) current_->records.push_back({record, open_site_});
  if (record.kind == S_BLOCK32) ++open_scopes_;
  if (record.kind == S_END || record.kind == S_PROC_ID_END) --open_scopes_;
}

void FunctionCollector::begin_procedure(const Procedure& procedure) {
  enter(nullptr);
  const auto start = addresses_.original_of(procedure.start);
  // Of procedures folded into one the first is read; the others live on as aliases.
  if (!start || functions_.contains(*start)) return;
  enter(&(functions_[*start] = {procedure, {*start}, {procedure.size}}));
}

// Starts a separated part of a procedure. Its record holds two links, the size, flags, then the offsets and
// the sections of the part and its procedure.
void FunctionCollector::begin_separated_code(Bytes body) {
  const auto start = addresses_.original_of({body.u16(24), body.u32(16)});
  const auto owner = functions_.find(addresses_.original_of({body.u16(26), body.u32(20)}).value_or(0));
  enter(start && owner != functions_.end() ? &owner->second : nullptr);
  if (!start || current_ == nullptr) return;
  part_ = current_->part_starts.size();
  current_->part_starts.push_back(*start);
  current_->part_sizes.push_back(body.u32(8));
}

void FunctionCollector::begin_site(uint32_t inlinee, Bytes annotations) {
  if (current_ == nullptr) return;
  std::vector<InlineSite>& sites = current_->sites;
  const uint32_t depth = open_site_ == kNoIndex ? 1 : sites[open_site_].depth + 1;
  if (depth > limits::kDeepestInlining) {
    enter(nullptr);
    return;
  }
  sites.push_back({inlinee, open_site_, depth, part_, annotations});
  open_site_ = static_cast<uint32_t>(sites.size() - 1);
}

void FunctionCollector::enter(Function* function) {
  current_ = function;
  open_site_ = kNoIndex;
  part_ = 0;
  open_scopes_ = 1;
}

}  // namespace symres::pdb
