# Makes "a/b.cl" a string literal, to include as "a/b.cl.inc".
function(adit_embed_opencl source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
  file(READ ${source} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "R\"opencl(@text@)opencl\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()

# Adds files to the `search` library.
function(adit_search_sources)
  foreach(source IN LISTS ARGN)
    if(source MATCHES "\\.cl$")
      adit_embed_opencl(${source})
    elseif(ADIT_HAS_CUDA OR NOT source MATCHES "\\.cu$")
      target_sources(adit_search PRIVATE ${source})
    endif()
  endforeach()
endfunction()

adit_search_sources(
  device.cpp inventory.cpp searcher.cpp selection.cpp self_test.cpp tuning.cpp
  cpu/backend.cpp
  opencl/devices.cpp opencl/engine.cpp opencl/launch.cl opencl/program.cpp
  sensors/hwmon.cpp sensors/nvml.cpp sensors/energy_meter.cpp sensors/sensors.cpp sensors/watch.cpp)
# Highway leaves the VBMI target out unless asked. Scalable vectors cannot stand in arrays, and SSSE3 gains nothing.
target_compile_definitions(adit_search PUBLIC HWY_WANT_AVX3_DL
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_link_libraries(adit_search PRIVATE OpenCL::OpenCL OpenSSL::Crypto spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})

if(ADIT_HAS_CUDA)
  target_sources(adit_search PRIVATE cuda/devices.cpp cuda/engine.cpp)
  target_compile_definitions(adit_search PRIVATE ADIT_HAS_CUDA)
  set_source_files_properties(cuda/devices.cpp TARGET_DIRECTORY adit_search PROPERTIES
    COMPILE_DEFINITIONS ADIT_OLDEST_CUDA_ARCHITECTURE=${ADIT_OLDEST_CUDA_ARCHITECTURE})
  target_link_libraries(adit_search PRIVATE CUDA::cudart_static)
else()
  target_sources(adit_search PRIVATE cuda/absent.cpp)
endif()
