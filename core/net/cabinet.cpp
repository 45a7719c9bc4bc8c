#include "core/net/cabinet.hpp"

#include <mspack.h>

#include "core/base/file.hpp"
#include "core/net/shared_library.hpp"
#include "core/net/transfer.hpp"

namespace symres::net {
namespace {

struct Mspack {
  SharedLibrary library{"libmspack.so.0"};
  decltype(&mspack_create_cab_decompressor) create =
      library.find<decltype(mspack_create_cab_decompressor)>("mspack_create_cab_decompressor");
  decltype(&mspack_destroy_cab_decompressor) destroy =
      library.find<decltype(mspack_destroy_cab_decompressor)>("mspack_destroy_cab_decompressor");
};

}  // namespace

// The name inside the archive is never used.
Result<void> unpack_cabinet(const std::string& cabinet, const std::string& target) {
  static const Mspack kMspack;
  const auto packed = Blob::map(cabinet);
  if (!packed) return failure_of(packed);
  if (!kMspack.library.has_all_symbols()) return fail("it is a CAB file, and libmspack is not installed");
  const std::unique_ptr<mscab_decompressor, decltype(kMspack.destroy)> reader(kMspack.create(nullptr),
                                                                              kMspack.destroy);
  const auto close = [&](mscabd_cabinet* opened) { reader->close(reader.get(), opened); };
  const std::unique_ptr<mscabd_cabinet, decltype(close)> archive(
      reader ? reader->open(reader.get(), cabinet.c_str()) : nullptr, close);
  if (!archive || archive->files == nullptr) return fail("it is a damaged CAB file");
  const uint64_t size = uint64_t{archive->files->offset} + archive->files->length;
  if (!is_plausible_expansion(packed->bytes().size(), size))
    return fail("it is a CAB file that claims to expand to {} bytes", size);
  const int error = reader->extract(reader.get(), archive->files, target.c_str());
  if (error == MSPACK_ERR_WRITE) return fail("there is no room to unpack it");
  if (error != MSPACK_ERR_OK) return fail("it is a damaged CAB file");
  return {};
}

}  // namespace symres::net
