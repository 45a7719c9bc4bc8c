#include "wine-support/logs/logged_module.hpp"

#include "core/resolve/call_sites.hpp"
#include "wine-support/files/module_names.hpp"

namespace symres::wine {
namespace {

// These bound memory on endless logs; past them, work is merely repeated.
constexpr size_t kMaxRememberedClues = 1 << 16;
constexpr size_t kMaxRememberedAnswers = 1 << 13;
// How far an address can be from the base of a module whose size nobody knows.
constexpr uint64_t kLargestModule = uint64_t{512} << 20;

Bytes code_of(const Module& module) {
  const auto& sections = module.image().layout().sections;
  const auto code = std::ranges::find_if(sections, &Region::executable);
  return code == sections.end() ? Bytes() : module.image().contents_of(*code);
}

bool steps_back(Role role, const Image* image, ModuleOffset offset) {
  const auto call = [&] { return image == nullptr ? Agreement::cannot_tell : follows_call(*image, offset); };
  if (role == Role::return_after_call) return call() == Agreement::match;
  if (role == Role::return_unless_fault || role == Role::last_return) return call() != Agreement::mismatch;
  if (role == Role::unwound) return image == nullptr || image->architecture().machine != Machine::arm64;
  return role != Role::instruction;
}

}  // namespace

FrameAddress frame_address(Role role, const Image* image, RuntimeAddress base, ModuleOffset offset) {
  const RuntimeAddress given = base + offset.value;
  return steps_back(role, image, offset) ? FrameAddress::return_address(given)
                                         : FrameAddress::program_counter(given);
}

LoggedModule::LoggedModule(std::string name, std::optional<RuntimeAddress> base) : base_(base) {
  request.names.push_back(std::move(name));
  if (base && base->value > UINT32_MAX) add(clue::Kind{.address_size = 8});
}

bool LoggedModule::is_named(std::string_view logged) const {
  return std::ranges::any_of(request.names,
                             [&](const std::string& name) { return may_be_same_name(name, logged); });
}

bool LoggedModule::may_hold(RuntimeAddress address) const {
  return base_ && RuntimeRange::of_size(*base_, size_.value_or(kLargestModule)).contains(address);
}

void LoggedModule::add(Clue clue) {
  if (pending_.size() < kMaxRememberedClues) pending_.push_back(std::move(clue));
}

void LoggedModule::set_size(uint64_t size, std::optional<bool> had_dwarf) {
  size_ = size;
  add(clue::ImageSize{size, had_dwarf});
}

bool LoggedModule::is_new(uint64_t key) {
  if (seen_.size() >= kMaxRememberedClues) seen_.clear();
  return seen_.insert(key).second;
}

void LoggedModule::add_function(OffsetRange range) {
  if (is_new(~((range.begin.value << 32) ^ range.end.value))) add(clue::Function{range});
}

void LoggedModule::add_address(ModuleOffset offset, Role role) {
  if (role == Role::instruction || !is_new((offset.value << 3) | static_cast<uint64_t>(role))) return;
  clue::MissingCall meaning =
      role == Role::last_return ? clue::MissingCall::doubt : clue::MissingCall::nothing;
  if (role == Role::return_address || role == Role::unwound) meaning = clue::MissingCall::contradiction;
  add(clue::ReturnAddress{offset, meaning, role == Role::unwound});
}

bool LoggedModule::has_files(ModuleFiles& files) {
  weigh_pending(files);
  return choice_.has_value();
}

void LoggedModule::weigh_pending(ModuleFiles& files) {
  const bool first = !contenders_;
  if (first) {
    contenders_.emplace();
    for (CandidateFile& file : name().empty() ? files.candidates_for_unnamed() : files.candidates(request)) {
      contenders_->push_back({std::move(file)});
    }
  }
  if (pending_.empty() && !first) return;
  for (Contender& contender : *contenders_) {
    for (const Clue& clue : pending_) {
      if (contender.file.is_certain || (contender.is_refused() && !contender.refusal.is_doubt)) break;
      Finding finding = weigh(clue, contender.file);
      // A call before an address happens by chance too often to tell which module an unnamed one is.
      const bool counts = !name().empty() || std::holds_alternative<clue::Function>(clue);
      if (finding.agreement == Agreement::match && counts) {
        ++contender.support;
        contender.code_agrees |= concerns_code(clue);
      }
      if (finding.agreement == Agreement::mismatch) contender.refusal = std::move(finding);
    }
  }
  pending_.clear();

  const PlacedModule::Opening choice = choose();
  const bool same = choice ? choice_ && choice_->module == choice->module && choice_->match == choice->match
                           : !choice_ && choice_.error().detail == choice.error().detail;
  if (same) return;
  choice_ = choice;
  answers_.clear();
  if (!choice_ && choice_.error().reason == Reason::wrong_file) files.warn()(choice_.error().detail);
}

PlacedModule::Opening LoggedModule::choose() const {
  const auto merit = [](const Contender* c) {
    return std::pair(c->support, -static_cast<int>(c->file.origin));
  };
  std::vector<const Contender*> fitting;
  for (const Contender& contender : *contenders_) {
    if (contender.file.is_certain) return OpenModule{contender.file.module, Match::id};
    if (!contender.is_refused() && (contender.support != 0 || !name().empty())) fitting.push_back(&contender);
  }
  if (fitting.empty()) return tl::unexpected(explain_no_file());

  const Contender* best = *std::ranges::max_element(fitting, {}, merit);
  Module* richest = best->file.module.get();
  OpenModule chosen{best->file.module, best->support != 0 ? Match::evidence : Match::unverified};
  for (const Contender* rival : fitting) {
    Module& other = *rival->file.module;
    if (rival == best) continue;
    // A stripped and an unstripped copy are one build.
    if (!code_of(other).empty() && code_of(other).text() == code_of(*richest).text()) {
      if (other.debug_sources().best_source() >= richest->debug_sources().best_source()) continue;
      chosen.module = rival->file.module;
      richest = &other;
    } else if (merit(rival) == merit(best)) {
      return tl::unexpected(Miss{
          Reason::wrong_file, fmt::format("{} and {} differ, and both fit the log; name only the right one",
                                          best->file.module->path(), other.path())});
    }
  }
  return chosen;
}

Miss LoggedModule::explain_no_file() const {
  if (name().empty())
    return {Reason::file_not_found, "the log does not name this module, and no file at hand fits it"};
  const auto other_build =
      std::ranges::find_if(*contenders_, [](const Contender& c) { return !c.refusal.is_other_module; });
  const auto shown = other_build != contenders_->end()
                         ? other_build
                         : std::ranges::find(*contenders_, CandidateFile::Origin::user,
                                             [](const Contender& c) { return c.file.origin; });
  if (shown == contenders_->end()) return {Reason::file_not_found, "its file was not found"};
  return {Reason::wrong_file, fmt::format("{} is not the log's {}: {}", shown->file.module->path(), name(),
                                          shown->refusal.contradiction)};
}

std::shared_ptr<const Answer> LoggedModule::answer(ModuleOffset offset, Role role, ModuleFiles& files,
                                                   NameStyle style) {
  weigh_pending(files);
  if (answers_.size() >= kMaxRememberedAnswers) answers_.clear();
  std::shared_ptr<const Answer>& answer = answers_[(offset.value << 3) | static_cast<uint64_t>(role)];
  if (!answer || (answer->location.offset && answer->location.offset != offset))
    answer = std::make_shared<Answer>(look_up(offset, role, style));
  return answer;
}

Answer LoggedModule::look_up(ModuleOffset offset, Role role, NameStyle style) const {
  const Image* image = choice_ ? &choice_->module->image() : nullptr;
  const RuntimeAddress base = base_.value_or(RuntimeAddress());
  const FrameAddress address = frame_address(role, image, base, offset);
  Answer answer;
  if (image != nullptr && offset.value > image->layout().size) {
    answer.location = {.address = address.given(),
                       .return_address = address.is_return_address(),
                       .miss = Miss{Reason::no_module}};
  } else {
    const std::string shown = name().empty() ? fmt::format("image-{:x}", base.value) : name();
    answer.location = PlacedModule({shown, {base, base}}, [this] { return choice_; }).locate(address, style);
    answer.in_code = image != nullptr && image->layout().is_code({address.instruction() - base});
  }
  if (!base_) answer.location.address.reset();
  return answer;
}

}  // namespace symres::wine
