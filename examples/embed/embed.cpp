// Usage: embed model.ttm input_0.npy ...
#include <iostream>
#include <tilewright/Runtime.h>
using namespace tilewright;

static Status runModel(const char *path, std::span<char *> inputFiles) {
  TW_TRY_VALUE(binary, Binary::load(path));
  TW_TRY_VALUE(chip, Executor::open(ExecutorOptions().setArch(binary.arch())));
  TW_TRY_VALUE(program, chip.load(binary));
  std::vector<Tensor> inputs;
  for (const char *file : inputFiles) {
    TW_TRY_VALUE(tensor, readNpy(file));
    inputs.push_back(tensor);
  }
  TW_TRY_VALUE(outputs, program.run(inputs));
  for (const Tensor &output : outputs) {
    TW_TRY_VALUE(floats, output.convert(ElementType::F32));
    for (float value : floats.elements<float>()) {
      std::cout << value << '\n';
    }
  }
  return {};
}

int main(int argc, char **argv) {
  Status status = argc < 2 ? Status(ErrorKind::InvalidInput, "no model given")
                           : runModel(argv[1], {argv + 2, argv + argc});
  std::cerr << (status.ok() ? "done" : status.message()) << '\n';
  return status.ok() ? 0 : 1;
}
