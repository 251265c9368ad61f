#include "compiler/Target/Flatbuffer/Flatbuffer.h"

#include "compiler/Dialect/TTIR/Hoist/Hoist.h"
#include "compiler/Target/Cpp/KernelText.h"
#include "compiler/Target/Dylib/Dylib.h"
#include "compiler/Target/Flatbuffer/BinaryWriter.h"
#include "compiler/Target/Flatbuffer/MemoryChecks.h"
#include "compiler/Transforms/Programs.h"

#include "mlir/IR/AsmState.h"

namespace mlir::tt {

/// The files of our SFPU library, by the path that includes them.
constexpr std::pair<StringLiteral, StringLiteral> kSupportHeaders[] = {
#include "compiler/Target/Flatbuffer/SupportHeaders.inc"
};

LogicalResult SharedTables::addKernels(ModuleOp module) {
  SmallVector<Region *> kernels;
  module.walk([&](ttmetal::DispatchOp dispatch) {
    llvm::append_range(kernels,
                       llvm::make_pointer_range(dispatch.getKernels()));
  });
  FailureOr<std::vector<KernelText>> texts = translateKernels(kernels);
  if (failed(texts)) {
    return failure();
  }
  llvm::StringMap<uint32_t> generated;
  for (auto [kernel, text] : llvm::zip(kernels, *texts)) {
    uint32_t next = binary.kernel_sources.size();
    uint32_t index = text.path.empty()
                         ? generated.try_emplace(text.text, next).first->second
                         : next;
    kernelSources[kernel] = index;
    if (index != next) {
      continue;
    }
    auto source = std::make_unique<fb::KernelSourceT>();
    source->text = std::move(text.text);
    source->path = text.path;
    llvm::append_range(source->compile_args, text.compileArgs);
    for (auto &[name, value] : text.defines) {
      auto &define =
          source->defines.emplace_back(std::make_unique<fb::DefineT>());
      define->name = name;
      define->value = value;
    }
    binary.kernel_sources.push_back(std::move(source));
  }
  // Even a kernel that does not use the library may be edited to.
  for (auto [path, text] : kernels.empty()
                               ? ArrayRef(kSupportHeaders).take_front(0)
                               : ArrayRef(kSupportHeaders)) {
    auto &header = binary.support_headers.emplace_back(
        std::make_unique<fb::SupportHeaderT>());
    header->path = path;
    header->text = text;
  }
  return success();
}

LogicalResult SharedTables::addCpuLibrary(ModuleOp module) {
  ModuleOp cpuModule = findCpuModule(module);
  if (!cpuModule) {
    return success();
  }
  FailureOr<CpuLibrary> compiled = translateToDylib(cpuModule);
  if (failed(compiled)) {
    return failure();
  }
  auto &library =
      binary.cpu_libraries.emplace_back(std::make_unique<fb::CpuLibraryT>());
  library->triple = compiled->triple;
  library->features = compiled->features;
  library->abi_version = compiled->abiVersion;
  library->data = std::make_unique<fb::Blob>(addBlob(compiled->bytes));
  return success();
}

fb::Blob SharedTables::addBlob(StringRef bytes) {
  payload.resize(llvm::alignTo(payload.size(), tilewright::kPayloadAlignment));
  fb::Blob blob(payload.size(), bytes.size());
  payload += bytes;
  return blob;
}

int32_t SharedTables::addConstant(DenseElementsAttr value) {
  auto [entry, isNew] = constants.try_emplace(value, binary.constants.size());
  if (isNew) {
    StringRef bytes(value.getRawData().data(), value.getRawData().size());
    std::string booleans;
    if (value.getElementType().isInteger(1)) {
      auto first = value.value_begin<bool>();
      bytes =
          booleans.assign(first, first + (value.isSplat() ? 1 : value.size()));
    }
    binary.constants.push_back(addBlob(bytes));
  }
  return entry->second;
}

LogicalResult translateToFlatbuffer(ModuleOp module, raw_ostream &os,
                                    tilewright::FileKind kind) {
  FailureOr<Target> target = Target::get(module);
  if (failed(target)) {
    return failure();
  }
  SmallVector<func::FuncOp> programs = getPrograms(module);
  if (programs.empty()) {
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

  SharedTables tables(binary);
  if (failed(tables.addKernels(module)) ||
      failed(tables.addCpuLibrary(module))) {
    return failure();
  }
  for (func::FuncOp function : programs) {
    if (failed(checkMemory(function, *target))) {
      return failure();
    }
    auto program = writeProgram(function, *target, tables, names);
    if (failed(program)) {
      return failure();
    }
    binary.programs.push_back(std::move(*program));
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
