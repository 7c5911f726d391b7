adit_algorithm(kawpow
  REFERENCE definition.cpp program.cpp reference.cpp
  SEARCH opencl.cl opencl.cpp writing.cpp)
adit_embed_ptx(frame.cu cuda.cpp)
