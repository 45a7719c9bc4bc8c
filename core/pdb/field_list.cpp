#include "core/pdb/field_list.hpp"

#include <llvm/DebugInfo/CodeView/CVTypeVisitor.h>
#include <llvm/DebugInfo/CodeView/TypeVisitorCallbacks.h>

#include "core/pdb/codeview.hpp"

namespace symres::pdb {
namespace {

MemberAccess access_of(cv::MemberAccess access) {
  if (access == cv::MemberAccess::Private) return MemberAccess::is_private;
  return access == cv::MemberAccess::Protected ? MemberAccess::is_protected : MemberAccess::is_public;
}

class FieldCollector final : public cv::TypeVisitorCallbacks {
 public:
  FieldCollector(TypeStream& stream, Type& type) : stream_(stream), type_(type) {}

  using cv::TypeVisitorCallbacks::visitKnownMember;

  // Its length is unknown too, so nothing after it can be read.
  llvm::Error visitUnknownMember(cv::CVMemberRecord& /*record*/) override {
    return llvm::createStringError(std::errc::invalid_argument, "unknown member");
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::DataMemberRecord& member) override {
    type_.members.push_back({.name = member.Name,
                             .type = member.Type.getIndex(),
                             .offset = member.FieldOffset,
                             .access = access_of(member.getAccess())});
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::StaticDataMemberRecord& member) override {
    type_.static_members.push_back(
        {.name = member.Name, .type = member.Type.getIndex(), .access = access_of(member.getAccess())});
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::VFPtrRecord& /*pointer*/) override {
    type_.members.push_back({.name = kFunctionTableMember, .type = kFunctionTablePointer});
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::BaseClassRecord& base) override {
    type_.bases.push_back({base.Type.getIndex(), base.Offset, access_of(base.getAccess())});
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& record, cv::VirtualBaseClassRecord& base) override {
    type_.virtual_bases.push_back({base.BaseType.getIndex(), base.VBPtrOffset, base.VTableIndex,
                                   record.Kind == cv::LF_VBCLASS, false, access_of(base.getAccess())});
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::EnumeratorRecord& enumerator) override {
    type_.enumerators.push_back({enumerator.Name.str(), enumerator.Value.extOrTrunc(64).getZExtValue()});
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::OneMethodRecord& method) override {
    add_method(method.Name, method);
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::OverloadedMethodRecord& methods) override {
    const auto record = stream_.record(methods.MethodList.getIndex());
    const auto list = record && record->kind == cv::LF_METHODLIST
                          ? decode_type<cv::MethodOverloadListRecord>(*record)
                          : std::nullopt;
    for (size_t i = 0; list && i < list->Methods.size(); ++i) add_method(methods.Name, list->Methods[i]);
    return llvm::Error::success();
  }

  llvm::Error visitKnownMember(cv::CVMemberRecord& /*record*/, cv::ListContinuationRecord& next) override {
    continuation = next.ContinuationIndex.getIndex();
    return llvm::Error::success();
  }

  uint32_t continuation = 0;

 private:
  void add_method(std::string_view name, const cv::OneMethodRecord& method) {
    const cv::MethodKind kind = method.getMethodKind();
    if (kind == cv::MethodKind::Friend ||
        (method.getOptions() & cv::MethodOptions::CompilerGenerated) != cv::MethodOptions::None)
      return;
    type_.methods.push_back(
        {name, method.Type.getIndex(), kind != cv::MethodKind::Vanilla && kind != cv::MethodKind::Static,
         method.isIntroducingVirtual() ? std::optional<uint32_t>(method.VFTableOffset) : std::nullopt,
         access_of(method.getAccess())});
  }

  TypeStream& stream_;
  Type& type_;
};

}  // namespace

bool read_field_list(TypeStream& stream, uint32_t index, Type& type) {
  while (index != 0) {
    const auto record = stream.record(index);
    if (!record || record->kind != cv::LF_FIELDLIST) return false;
    FieldCollector collector(stream, type);
    if (llvm::errorToBool(
            cv::visitMemberRecordStream({record->body.data(), record->body.size()}, collector)) ||
        collector.continuation >= index)
      return false;
    index = collector.continuation;
  }
  return true;
}

}  // namespace symres::pdb
