#pragma once

#include <cstring>

#include "kernels/dataset/mixing.h"
#include "kernels/header.h"

namespace adit::dataset {

// Of every kernel of the family. The height is in the dataset and the program.
struct Job {
  Words<8> header_hash;
};

inline Job MakeJob(const Header& header) {
  Job job{};
  std::memcpy(&job, header.bytes.data(), sizeof job);
  return job;
}

}  // namespace adit::dataset
