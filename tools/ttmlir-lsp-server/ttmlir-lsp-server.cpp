#include "compiler/Driver.h"
#include "compiler/Registration.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::tt::registerDialects(registry);
  mlir::tt::setVersion("ttmlir-lsp-server");
  return failed(mlir::MlirLspServerMain(argc, argv, registry)) ? 1 : 0;
}
