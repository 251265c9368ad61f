// The ops that decomposition replaces, and the few that only the CPU runs.

include "compiler/Dialect/TTIR/IndexingOps.td"
include "compiler/Dialect/TTIR/MovementOps.td"
include "compiler/Dialect/TTIR/NetworkOps.td"
include "compiler/Dialect/TTIR/WindowOps.td"
