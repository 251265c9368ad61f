#pragma once

#include "compiler/Dialect/TTIR/TTIRDialect.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/CompositeOps.h.inc"
