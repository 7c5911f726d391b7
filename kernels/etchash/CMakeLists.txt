adit_algorithm(etchash
  REFERENCE definition.cpp reference.cpp)
adit_algorithm(ethash)
adit_algorithm(mordor)
