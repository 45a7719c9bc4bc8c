#include "core/pdb/static_variables.hpp"

#include "core/base/byte_writer.hpp"
#include "core/names/debugger_spelling.hpp"
#include "core/pdb/codeview.hpp"

namespace symres::pdb {

using enum llvm::codeview::SymbolKind;

bool StaticVariables::is_usable(TypeId type) const {
  const TypeKind kind = types.outline(unqualified(types, type)).kind;
  return kind != TypeKind::unknown && kind != TypeKind::function;
}

// A thread-local variable's offset counts from the start of the initial values, whatever its section.
std::optional<ModuleOffset> data_address(const PdbContext& context, const Record& record) {
  if (record.kind == S_GDATA32 || record.kind == S_LDATA32)
    return context.addresses.offset_of(place_at(record.body, 4));
  if ((record.kind != S_GTHREAD32 && record.kind != S_LTHREAD32) || !context.tls) return std::nullopt;
  return context.tls->initial_values.begin + record.body.u32(4);
}

std::optional<Variable> StaticVariables::variable_of(const Record& record) const {
  if (record.kind == S_CONSTANT) {
    const auto constant = decode_symbol<cv::ConstantSym>(record);
    if (!constant || constant->Name.empty()) return std::nullopt;
    const TypeId id = types.type_of(constant->Type.getIndex(), module);
    const Type type = types.outline(unqualified(types, id));
    const bool is_scalar =
        type.kind == TypeKind::base || type.kind == TypeKind::enumeration || type.kind == TypeKind::pointer;
    if (!is_scalar || type.size > 8) return std::nullopt;
    // A floating-point constant is given by its bits.
    const uint64_t bits = constant->Value.extOrTrunc(64).getZExtValue();
    return Variable{debugger_spelling(constant->Name), id,
                    storage::Constant{ByteWriter().integer(bits, static_cast<unsigned>(type.size)).take()}};
  }

  const bool is_thread_local = record.kind == S_GTHREAD32 || record.kind == S_LTHREAD32;
  if (!is_thread_local && record.kind != S_GDATA32 && record.kind != S_LDATA32) return std::nullopt;
  // The records of both kinds have one layout.
  const auto data = as_variable({S_GDATA32, record.body});
  const auto address = data ? data_address(context, record) : std::nullopt;
  if (!address) return std::nullopt;
  Variable variable{.name = debugger_spelling(data->name),
                    .type = types.type_of(data->type, module),
                    .is_external = record.kind == S_GDATA32 || record.kind == S_GTHREAD32};
  if (!is_usable(variable.type) || address->value + types.outline(variable.type).size > context.layout.size)
    return std::nullopt;
  if (is_thread_local) {
    variable.storage = storage::ThreadLocal{*address};
  } else {
    variable.storage = storage::Static{*address};
  }
  return variable;
}

std::optional<TypeAlias> StaticVariables::alias_of(const Record& record) const {
  const auto alias = record.kind == S_UDT ? decode_symbol<cv::UDTSym>(record) : std::nullopt;
  if (!alias || alias->Name.empty() || alias->Name.contains("<unnamed") || alias->Name.contains("<lambda"))
    return std::nullopt;
  TypeAlias result{debugger_spelling(alias->Name), types.type_of(alias->Type.getIndex(), module)};
  // Every class has such a record under its own name.
  const Type type = types.outline(result.type);
  if (type.name == result.name || (result.type != kVoid && type.kind == TypeKind::unknown))
    return std::nullopt;
  return result;
}

}  // namespace symres::pdb
