// This file reads types as far as their outlines. type_fields.cpp reads what classes and enumerations hold.
#include "core/pdb/type_reader.hpp"

#include "core/pdb/codeview.hpp"
#include "core/pdb/field_list.hpp"
#include "core/pdb/simple_types.hpp"
#include "core/pdb/type_ids.hpp"

// NOLINTBEGIN(misc-no-recursion): TypeCatalog::is_sound() bounds how deep types go.
namespace symres::pdb {
namespace {

CallStyle call_style_of(cv::CallingConvention convention) {
  switch (convention) {
    case cv::CallingConvention::NearStdCall:
      return CallStyle::standard_call;
    case cv::CallingConvention::NearFast:
      return CallStyle::fast_call;
    case cv::CallingConvention::ThisCall:
      return CallStyle::this_call;
    case cv::CallingConvention::NearVector:
      return CallStyle::vector_call;
    default:
      return CallStyle::c_call;
  }
}

bool is_reference(TypeKind kind) { return kind == TypeKind::reference || kind == TypeKind::rvalue_reference; }

}  // namespace

TypeReader::TypeReader(const PdbFile& pdb, Bytes names, unsigned word_size, BaseTableFinder base_tables)
    : catalog_(pdb, names),
      word_size_(word_size),
      base_tables_(std::move(base_tables)),
      nesting_(catalog_.definitions().size()) {}

TypeId TypeReader::id_of(uint32_t index, const TypeCatalog::User& user) {
  if (index == kNoType || index == kVoidType) return kVoid;
  if (const auto number = catalog_.resolve(index, user)) return type_of_definition(*number);
  return catalog_.depends_on_user(index) ? type_ids::with_user(index, user) : index;
}

TypeId TypeReader::type_of_definition(uint32_t number) const { return type_ids::kDefinition | number; }

std::optional<uint32_t> TypeReader::definition_number(TypeId type) const {
  const uint32_t number = type_ids::index_of(type);
  return type == type_of_definition(number) ? std::optional(number) : std::nullopt;
}

Type TypeReader::outline(TypeId type) {
  constexpr uint32_t kPointerToVoid32 = 0x403;
  constexpr uint32_t kPointerToVoid64 = 0x603;
  if (type == kFunctionTablePointer)
    return {.kind = TypeKind::pointer,
            .size = word_size_,
            .target = word_size_ == 8 ? kPointerToVoid64 : kPointerToVoid32};
  if (type == kBaseTablePointer) return {.kind = TypeKind::pointer, .size = word_size_, .target = kIntType};
  if ((type & type_ids::kPointerTo) != 0)
    return {.kind = TypeKind::pointer, .size = word_size_, .target = type & ~type_ids::kPointerTo};
  if (const auto number = definition_number(type)) {
    Type result = tag_outline(*as_tag(*catalog_.stream().record(catalog_.index_of(*number))));
    result.name = definitions()[*number].name;
    return result;
  }

  const uint32_t index = type_ids::index_of(type);
  Type result;
  if (cv::TypeIndex(index).isSimple()) {
    result = simple_type(index, word_size_);
  } else if (const auto record = catalog_.stream().record(index); !record || !catalog_.is_sound(index)) {
    has_met_damage_ = true;
  } else if (const auto tag = as_tag(*record)) {
    result = tag_outline(*tag);
    result.name = type_name_of(*tag);
    // An enumeration that is only declared is a plain number to the debugger.
    if (result.kind == TypeKind::enumeration) result.kind = TypeKind::alias;
    result.is_incomplete = is_record(result.kind);
    if (result.is_incomplete) result.size = 0;
  } else if (record->kind == cv::LF_PROCEDURE || record->kind == cv::LF_MFUNCTION) {
    result = function_outline(type, *record);
  } else {
    result = wrapper_outline(type, *record);
  }
  // Debuggers know pointers of one size only.
  if (result.kind == TypeKind::pointer && result.size != word_size_)
    return {.kind = TypeKind::base,
            .name = result.size == 4 ? "__ptr32" : "__ptr64",
            .size = result.size == 4 ? 4U : 8U,
            .encoding = Encoding::unsigned_integer};
  return result;
}

Type TypeReader::tag_outline(const TagRecord& tag) const {
  if (tag.kind != TypeKind::enumeration)
    return {.kind = tag.kind, .size = tag.size > INT32_MAX ? 0 : tag.size};
  const bool is_simple = cv::TypeIndex(tag.underlying_type).isSimple();
  const Type number = is_simple ? simple_type(tag.underlying_type, word_size_) : Type();
  const bool is_integer =
      number.kind == TypeKind::base && number.encoding != Encoding::floating_point && number.size <= 8;
  return {.kind = tag.kind,
          .size = is_integer ? number.size : 4,
          .target = is_integer ? tag.underlying_type : kIntType,
          .encoding = is_integer ? number.encoding : Encoding::signed_integer};
}

Type TypeReader::wrapper_outline(TypeId id, const Record& record) {
  const TypeCatalog::User user = type_ids::user_of(id);
  if (record.kind == cv::LF_POINTER) return pointer_outline(id, record);
  if (record.kind == cv::LF_MODIFIER) {
    const auto modifier = decode_type<cv::ModifierRecord>(record);
    if (!modifier) return {};
    const auto has = [&](cv::ModifierOptions option) { return (modifier->Modifiers & option) == option; };
    const TypeId target = id_of(modifier->ModifiedType.getIndex(), user);
    Type inner = outline(target);
    if (target != kVoid && (inner.kind == TypeKind::unknown || inner.kind == TypeKind::function)) return {};
    if (has(cv::ModifierOptions::Const) && (id & type_ids::kLessConst) == 0)
      return {.kind = TypeKind::const_qualified,
              .size = inner.size,
              .target = has(cv::ModifierOptions::Volatile) ? id | type_ids::kLessConst : target};
    // What is left may be only __unaligned, which an alias without a name stands for.
    return {.kind = has(cv::ModifierOptions::Volatile) ? TypeKind::volatile_qualified : TypeKind::alias,
            .size = inner.size,
            .target = target};
  }
  const auto array = record.kind == cv::LF_ARRAY ? decode_type<cv::ArrayRecord>(record) : std::nullopt;
  if (!array) return {};
  const TypeId element = id_of(array->ElementType.getIndex(), user);
  const Type inner = outline(element);
  if (inner.size == 0 || is_reference(inner.kind) || array->Size % inner.size != 0 || array->Size > INT32_MAX)
    return {};
  return {.kind = TypeKind::array,
          .size = array->Size,
          .target = element,
          .count = array->Size == 0 ? std::nullopt : std::optional(array->Size / inner.size)};
}

Type TypeReader::pointer_outline(TypeId id, const Record& record) {
  const auto pointer = decode_type<cv::PointerRecord>(record);
  if (!pointer) return {};
  const TypeCatalog::User user = type_ids::user_of(id);
  const TypeId target = id_of(pointer->ReferentType.getIndex(), user);
  // Clang gives a reference no size, or that of what it refers to.
  const bool has_own_size = pointer->getMode() == cv::PointerMode::Pointer || pointer->isPointerToMember();
  const uint64_t size = has_own_size ? pointer->getSize() : word_size_;
  if (pointer->isConst() && (id & type_ids::kLessConst) == 0 &&
      pointer->getMode() == cv::PointerMode::Pointer)
    return {.kind = TypeKind::const_qualified, .size = size, .target = id | type_ids::kLessConst};
  if (pointer->isPointerToMember())
    return member_pointer_outline(id_of(pointer->MemberInfo->ContainingType.getIndex(), user), target, size);

  // Nothing can point or refer to a reference.
  const auto inner = catalog_.stream().record(pointer->ReferentType.getIndex());
  const auto inner_pointer =
      inner && inner->kind == cv::LF_POINTER ? decode_type<cv::PointerRecord>(*inner) : std::nullopt;
  if (inner_pointer && inner_pointer->getMode() != cv::PointerMode::Pointer &&
      !inner_pointer->isPointerToMember())
    return {};
  if (pointer->getMode() == cv::PointerMode::Pointer || target == kVoid)
    return {.kind = TypeKind::pointer, .size = size, .target = target};
  return {.kind = pointer->getMode() == cv::PointerMode::RValueReference ? TypeKind::rvalue_reference
                                                                         : TypeKind::reference,
          .size = size,
          .target = target};
}

// Debuggers would read a pointer to a member by the Itanium ABI, so it becomes a type that they read rightly:
// an enumeration of the members' offsets, a plain pointer to a function, or a structure of its parts.
Type TypeReader::member_pointer_outline(TypeId owner, TypeId pointee, uint64_t size) {
  const bool is_method = outline(pointee).kind == TypeKind::function;
  std::string name = spelling_of(*this, pointee);
  const std::string declarator = outline(owner).name + "::*";
  const size_t parameters = is_method ? name.find('(') : std::string::npos;
  name = parameters == std::string::npos ? name + " " + declarator
                                         : name.insert(parameters, "(" + declarator + ")");
  if (size < (is_method ? word_size_ : 4) || size > 24) return {};
  if (is_method && size == word_size_)
    return {.kind = TypeKind::alias, .name = name, .size = size, .target = pointee | type_ids::kPointerTo};
  if (size == 4) return {.kind = TypeKind::enumeration, .name = name, .size = size, .target = kIntType};
  return {.kind = TypeKind::structure, .name = name, .size = size};
}

Type TypeReader::function_outline(TypeId id, const Record& record) {
  std::optional<cv::MemberFunctionRecord> function;
  if (record.kind == cv::LF_MFUNCTION) {
    function = decode_type<cv::MemberFunctionRecord>(record);
  } else if (const auto plain = decode_type<cv::ProcedureRecord>(record)) {
    function.emplace(plain->ReturnType, cv::TypeIndex(), cv::TypeIndex(), plain->CallConv, plain->Options,
                     plain->ParameterCount, plain->ArgumentList, 0);
  }
  const auto list = function ? catalog_.stream().record(function->ArgumentList.getIndex()) : std::nullopt;
  const auto arguments =
      list && list->kind == cv::LF_ARGLIST ? decode_type<cv::ArgListRecord>(*list) : std::nullopt;
  if (!arguments) return {};

  const TypeCatalog::User user = type_ids::user_of(id);
  Type type{.kind = TypeKind::function,
            .target = id_of(function->ReturnType.getIndex(), user),
            .owner = id_of(function->ClassType.getIndex(), user),
            .this_pointer = id_of(function->ThisType.getIndex(), user),
            .this_adjustment = function->ThisPointerAdjustment,
            .call_style = call_style_of(function->CallConv)};
  for (const cv::TypeIndex argument : arguments->ArgIndices) {
    type.is_variadic |= argument.isNoneType();
    if (const TypeId parameter = id_of(argument.getIndex(), user); parameter != kVoid)
      type.parameters.push_back(parameter);
  }
  type.marks_result_as_class =
      (function->Options & cv::FunctionOptions::CxxReturnUdt) != cv::FunctionOptions::None;
  return type;
}

}  // namespace symres::pdb
// NOLINTEND(misc-no-recursion)
