// The runtime's public interface, installed as <tilewright/Runtime.h>.
#pragma once

#include "runtime/core/Comparison.h"
#include "runtime/core/Compiler.h"
#include "runtime/core/Executor.h"
#include "runtime/core/Npy.h"
#include "runtime/core/Sampling.h"
#include "runtime/core/TensorArchive.h"
#include "schema/Chips.h"
