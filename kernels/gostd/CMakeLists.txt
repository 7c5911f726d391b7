adit_algorithm(gostd
  REFERENCE definition.cpp reference.cpp
  SEARCH cpu.cpp cuda.cu job.cpp opencl.cl opencl.cpp)
