// Fuzzes the readers of .npy, .npz and .safetensors files, and of indices.

#include "runtime/tensor/Npy.h"
#include "runtime/tensor/TensorArchive.h"

using namespace tilewright;

namespace {

void use(const Result<Tensor> &tensor) {
  for (size_t i = 0; tensor.ok() && i < std::size(fb::EnumValuesElementType());
       ++i) {
    (void)tensor->convert(static_cast<ElementType>(i));
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SharedBytes file = {std::as_bytes(std::span(data, size)), nullptr};
  use(parseNpy(file));
  (void)parseShardIndex(file.bytes);
  for (auto *parse : {parseNpz, parseSafetensors}) {
    if (Result<TensorTable> archive = parse(file); archive.ok()) {
      for (const auto &[name, read] : *archive) {
        use(read());
      }
    }
  }
  return 0;
}
