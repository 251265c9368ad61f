#include "compiler/Target/Flatbuffer/Flatbuffer.h"

#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Target/Flatbuffer/BinaryWriter.h"

#include "mlir/IR/AsmState.h"

namespace mlir::tt {

/// A FlatBuffer holds 2 GiB, of which the text of the IR may take most.
constexpr size_t kMaxTextBytes = size_t{1792} << 20;

LogicalResult translateToFlatbuffer(ModuleOp module, raw_ostream &os,
                                    tilewright::FileKind kind) {
  FailureOr<Target> target = Target::get(module);
  if (failed(target)) {
    return failure();
  }
  if (getPrograms(module).empty()) {
    return emitError(module.getLoc(), "there is no public function to compile");
  }
  fb::BinaryT binary;
  binary.producer = "Tilewright " TILEWRIGHT_VERSION;
  binary.system_desc = std::make_unique<fb::SystemDescT>();
  binary.system_desc->chips.push_back(
      std::make_unique<fb::ChipDescT>(toChipDesc(target->chip)));
  binary.ttir = getRecordedText(module, kTTIRAttrName);
  binary.dispatch_ttir = getRecordedText(module, kDispatchTTIRAttrName);

  // What has a table of its own is left out of the text.
  auto flags = OpPrintingFlags()
                   .elideLargeElementsAttrs()
                   .elideLargeResourceString(0)
                   .assumeVerified();
  AsmState names(module, flags);
  llvm::raw_string_ostream text(binary.mlir);
  module->print(text, names);

  if (size_t bytes =
          binary.ttir.size() + binary.dispatch_ttir.size() + binary.mlir.size();
      bytes > kMaxTextBytes) {
    return emitError(module.getLoc())
           << "the model's text takes " << bytes << " bytes, past the limit of "
           << kMaxTextBytes;
  }

  SharedTables tables(module, binary);
  tables.addResources(module);
  if (failed(tables.addKernels(module)) ||
      failed(tables.addCpuLibrary(module))) {
    return failure();
  }
  auto addProgram = [&](func::FuncOp function) {
    auto program = writeProgram(function, *target, tables, names);
    if (failed(program)) {
      return failure();
    }
    binary.programs.push_back(std::move(*program));
    return success();
  };
  if (failed(forEachProgram(module, addProgram))) {
    return failure();
  }

  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(fb::Binary::Pack(builder, &binary));
  tilewright::writeContainer(
      kind,
      std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())),
      std::as_bytes(std::span(tables.payload)), [&](tilewright::Bytes part) {
        os.write(reinterpret_cast<const char *>(part.data()), part.size());
      });
  return success();
}

} // namespace mlir::tt
