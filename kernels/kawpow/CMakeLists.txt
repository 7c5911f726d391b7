adit_algorithm(kawpow
  REFERENCE definition.cpp program.cpp reference.cpp)
