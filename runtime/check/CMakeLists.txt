tilewright_runtime_part(Check
  Allowance.cpp Comparison.cpp Finite.cpp Golden.cpp Reference.cpp
  Sampling.cpp Tolerances.cpp)
