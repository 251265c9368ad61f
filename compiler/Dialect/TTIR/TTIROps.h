// The ops that are, or nearly are, one core op. The rest are in CompositeOps.h.

#pragma once

#include "compiler/Dialect/TTIR/TTIRDialect.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/ElementwiseOps.h.inc"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/TTIROps.h.inc"
