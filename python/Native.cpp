// The runtime, for the Python package. Tensors cross as buffers of bytes, so
// that this module does not depend on a release of NumPy.

#include <tilewright/Runtime.h>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <xxhash.h>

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
  case ErrorKind::Device:
    return "DeviceError";
  default:
    return "Error";
  }
}

/// Does `work` without the GIL, and returns its value or raises its failure.
template <typename Work> auto call(Work work, const char *exception = nullptr) {
  auto result = [&] {
    py::gil_scoped_release release;
    return work();
  }();
  if (result.ok()) {
    return std::move(*result);
  }
  // A signal's handler may have raised already.
  if (!PyErr_Occurred()) {
    const Status &status = result.status();
    py::object type =
        py::module_::import("tilewright.errors")
            .attr(exception ? exception : exceptionFor(status.kind()));
    PyErr_SetObject(type.ptr(), decode(status.message()).ptr());
  }
  throw py::error_already_set();
}

ElementType typeNamed(std::string_view name) {
  for (ElementType type : fb::EnumValuesElementType()) {
    if (elementName(type) == name) {
      return type;
    }
  }
  throw py::value_error("unknown element type");
}

/// Lets Ctrl-C stop a run between steps. Taking the GIL at every step would
/// make the run wait for other threads.
Observer interruptible() {
  using Clock = std::chrono::steady_clock;
  Observer observer;
  observer.before = [last = Clock::now()](const Step &) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(100)) {
      return Status();
    }
    last = Clock::now();
    py::gil_scoped_acquire acquire;
    return PyErr_CheckSignals() == 0 ? Status()
                                     : Status(ErrorKind::System, "interrupted");
  };
  return observer;
}

bool isParameter(const fb::ValueT &value) {
  return value.kind == fb::ValueKind::Parameter ||
         value.kind == fb::ValueKind::Constant;
}

/// The caller may change an array in place, so only its contents identify it.
Result<Tensor> viewInput(const fb::ValueT &value, ElementType type, Shape shape,
                         Bytes bytes) {
  std::optional<uint64_t> identity;
  if (isParameter(value)) {
    identity = XXH3_64bits_withSeed(bytes.data(), bytes.size(),
                                    static_cast<uint64_t>(type));
  }
  return Tensor::view(type, std::move(shape), {bytes, nullptr}, identity);
}

/// Returns outputs as NumPy can hold them, in memory of their own.
py::list run(Program &program, const std::vector<RawTensor> &arguments) {
  const fb::ProgramT &description = program.description();
  std::vector<py::buffer_info> buffers;
  std::vector<ElementType> types;
  for (const auto &[type, shape, buffer] : arguments) {
    types.push_back(typeNamed(type));
    buffers.push_back(buffer.request());
  }
  std::vector<Tensor> outputs = call([&]() -> Result<std::vector<Tensor>> {
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < arguments.size(); ++i) {
      TW_TRY_VALUE(input,
                   viewInput(*description.values[description.inputs.at(i)],
                             types[i], std::get<Shape>(arguments[i]),
                             Bytes(static_cast<std::byte *>(buffers[i].ptr),
                                   buffers[i].size * buffers[i].itemsize)));
      inputs.push_back(input);
    }
    return program.run(inputs, interruptible());
  });
  py::list results;
  for (const Tensor &output : outputs) {
    Tensor wide =
        call([&] { return output.convert(numpyType(output.type())); });
    std::string_view bytes = asText(wide.bytes());
    results.append(py::make_tuple(elementName(wide.type()), wide.shape(),
                                  py::bytearray(bytes.data(), bytes.size())));
  }
  return results;
}

py::list describe(const fb::ProgramT &program,
                  const std::vector<uint32_t> &indices) {
  py::list list;
  for (uint32_t index : indices) {
    const fb::ValueT &value = *program.values[index];
    list.append(py::make_tuple(decode(value.name), value.shape,
                               elementName(value.type), isParameter(value)));
  }
  return list;
}

py::dict statisticsOf(const Program &program) {
  RunStatistics last =
      call([&]() -> Result<RunStatistics> { return program.statistics(); });
  using namespace py::literals;
  return py::dict("seconds"_a = last.seconds, "dispatches"_a = last.dispatches,
                  "cores_used"_a = last.coresUsed,
                  "cpu_ops"_a = py::tuple(py::cast(last.cpuOps)),
                  "dram_read_bytes"_a = last.counters.dramReadBytes,
                  "dram_write_bytes"_a = last.counters.dramWriteBytes,
                  "noc_bytes"_a = last.counters.nocBytes);
}

Program loadProgram(const Binary &binary, size_t index, bool onMetalium,
                    unsigned threads, std::optional<double> timeout) {
  DeviceOptions options;
  options.arch = binary.chip().arch;
  options.threads = threads;
  options.debug.timeoutSeconds = timeout;
  return call([&]() -> Result<Program> {
    TW_TRY_VALUE(executor, Executor::open(onMetalium ? Backend::Metalium
                                                     : Backend::Simulator,
                                          options));
    return executor.load(binary, index);
  });
}

py::tuple compile(const std::string &source, bool isPath,
                  const std::vector<std::string> &options) {
  CompiledModel model = call(
      [&] {
        return isPath ? compileFile(source, options)
                      : compileText(source, options);
      },
      "CompileError");
  return py::make_tuple(model.binary, decode(model.diagnostics));
}

} // namespace

PYBIND11_MODULE(_native, module) {
  py::class_<Binary>(module, "Binary")
      .def(py::init([](const std::string &path) {
        return call([&] { return Binary::load(path); });
      }))
      .def("program_names", [](const Binary &binary) {
        py::list names;
        for (const auto &program : binary.contents().programs) {
          names.append(decode(program->name));
        }
        return names;
      });
  py::class_<Program>(module, "Program")
      .def(py::init(&loadProgram))
      .def("run", run)
      .def("statistics", statisticsOf)
      .def("inputs",
           [](const Program &self) {
             return describe(self.description(), self.description().inputs);
           })
      .def("outputs", [](const Program &self) {
        return describe(self.description(), self.description().outputs);
      });
  module.def("compile", compile);
}
