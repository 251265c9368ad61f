// The runtime, for the Python package. Tensors cross as buffers of bytes, so
// that this module does not depend on a release of NumPy.

#include <tilewright/Runtime.h>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>

namespace py = pybind11;
using namespace tilewright;

namespace {

/// An element type as MLIR spells it, a shape, and row-major elements.
using RawTensor = std::tuple<std::string, Shape, py::buffer>;

/// Messages quote files and kernels, which need not be UTF-8.
py::object decode(const std::string &text) {
  return py::bytes(text).attr("decode")("utf-8", "replace");
}

const char *exceptionFor(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::InvalidInput:
    return "InputError";
  case ErrorKind::InvalidBinary:
    return "BinaryError";
  case ErrorKind::Kernel:
    return "KernelError";
  case ErrorKind::Compile:
    return "CompileError";
  case ErrorKind::Device:
    return "DeviceError";
  default:
    return "Error";
  }
}

/// Returns a result's value, or raises its failure.
template <typename T> T valueOf(Result<T> result) {
  if (result.ok()) {
    return std::move(*result);
  }
  // A signal's handler may have raised already.
  if (!PyErr_Occurred()) {
    const Status &status = result.status();
    py::object type = py::module_::import("tilewright._errors")
                          .attr(exceptionFor(status.kind()));
    PyErr_SetObject(type.ptr(), decode(status.message()).ptr());
  }
  throw py::error_already_set();
}

/// Does `work` without the GIL.
template <typename Work> auto call(Work work) {
  return valueOf([&] {
    py::gil_scoped_release release;
    return work();
  }());
}

/// Lets Ctrl-C stop a run between steps. Taking the GIL at every step would
/// make the run wait for other threads.
std::function<bool()> stopOnSignal() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) {
      return false;
    }
    last = Clock::now();
    py::gil_scoped_acquire acquire;
    return PyErr_CheckSignals() != 0;
  };
}

/// Returns the outputs and then the updated inputs, as NumPy can hold them and
/// in memory of their own.
py::list run(Program &program, const std::vector<RawTensor> &arguments) {
  std::vector<py::buffer_info> buffers;
  std::vector<Tensor> inputs;
  for (const auto &[type, shape, buffer] : arguments) {
    const py::buffer_info &info = buffers.emplace_back(buffer.request());
    inputs.push_back(
        valueOf(Tensor::view(parseElementType(type).value(), shape,
                             std::span(static_cast<std::byte *>(info.ptr),
                                       info.size * info.itemsize))));
  }
  std::vector<Tensor> outputs =
      call([&] { return program.run(inputs, stopOnSignal()); });
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (program.input(i).isUpdated) {
      outputs.push_back(call([&] { return program.updatedInput(i); }));
    }
  }
  py::list results;
  for (Tensor &output : outputs) {
    if (output.type() == ElementType::BF16 ||
        output.type() == ElementType::F16) {
      output = call([&] { return output.convert(ElementType::F32); });
    }
    std::span<const char> bytes = output.elements<char>();
    results.append(py::make_tuple(elementName(output.type()), output.shape(),
                                  py::bytearray(bytes.data(), bytes.size())));
  }
  return results;
}

template <auto count, auto specAt> py::list describe(const Program &program) {
  py::list list;
  for (size_t i = 0; i < (program.*count)(); ++i) {
    const TensorSpec &spec = (program.*specAt)(i);
    list.append(py::make_tuple(decode(spec.name), spec.shape,
                               elementName(spec.type), spec.isParameter,
                               spec.isUpdated));
  }
  return list;
}

py::dict statisticsOf(const Program &program) {
  RunStatistics last =
      call([&]() -> Result<RunStatistics> { return *program.statistics(); });
  using namespace py::literals;
  return py::dict("seconds"_a = last.seconds, "dispatches"_a = last.dispatches,
                  "cores_used"_a = last.coresUsed,
                  "cpu_ops"_a = py::tuple(py::cast(last.cpuOps)),
                  "dram_read_bytes"_a = last.dramReadBytes,
                  "dram_write_bytes"_a = last.dramWriteBytes,
                  "noc_bytes"_a = last.nocBytes);
}

Program loadProgram(const Binary &binary, size_t index, bool onMetalium,
                    unsigned threads, std::optional<double> timeout) {
  ExecutorOptions options;
  options.setBackend(onMetalium ? Backend::Metalium : Backend::Simulator)
      .setArch(binary.arch())
      .setThreads(threads);
  if (timeout) {
    options.setTimeout(*timeout);
  }
  return call([&]() -> Result<Program> {
    TW_TRY_VALUE(executor, Executor::open(options));
    return executor.load(binary, binary.programNames().at(index));
  });
}

Binary compile(const std::string &source, bool isPath,
               const std::vector<std::string> &options) {
  return call([&] {
    return isPath ? Binary::compileFile(source, options)
                  : Binary::compileText(source, options);
  });
}

} // namespace

PYBIND11_MODULE(_native, module) {
  py::class_<Binary>(module, "Binary")
      .def(py::init([](const std::string &path) {
        return call([&] { return Binary::load(path); });
      }))
      .def("diagnostics",
           [](const Binary &binary) { return decode(binary.diagnostics()); })
      .def("program_names", [](const Binary &binary) {
        py::list names;
        for (const std::string &name : binary.programNames()) {
          names.append(decode(name));
        }
        return names;
      });
  py::class_<Executor>(module, "Card")
      .def(py::init([] {
        return call([] {
          return Executor::open(
              ExecutorOptions().setBackend(Backend::Metalium));
        });
      }))
      .def("save_system_desc",
           [](const Executor &card, const std::string &path) {
             call([&]() -> Result<bool> {
               TW_TRY(card.saveSystemDesc(path));
               return true;
             });
           });
  py::class_<Program>(module, "Program")
      .def(py::init(&loadProgram))
      .def("run", run)
      .def("statistics", statisticsOf)
      .def("inputs", describe<&Program::inputCount, &Program::input>)
      .def("outputs", describe<&Program::outputCount, &Program::output>);
  module.def("compile", compile);
  module.def("version", version);
}
