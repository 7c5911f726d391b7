#include "kernels/runtime/opencl/program.h"

#include <openssl/sha.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>

#include "common/bytes.h"
#include "common/text.h"

namespace adit::opencl {
namespace {

namespace fs = std::filesystem;

Bytes Sha256(ByteView bytes) {
  Bytes digest(SHA256_DIGEST_LENGTH);
  SHA256(bytes.data(), bytes.size(), digest.data());
  return digest;
}

std::optional<fs::path> CacheFile(const cl::Device& device, const std::string& source, const std::string& options) {
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}", device.getInfo<CL_DEVICE_NAME>(), device.getInfo<CL_DEVICE_VERSION>(),
                  device.getInfo<CL_DRIVER_VERSION>(), options, source);
  const fs::path name = fs::path("adit/opencl") / ToHex(Sha256(Bytes(key.begin(), key.end())));
  if (const char* cache = secure_getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/') return cache / name;
  if (const char* home = secure_getenv("HOME"); home != nullptr && *home == '/') return home / (".cache" / name);
  return std::nullopt;
}

// A file is the binary's SHA-256, then the binary: some drivers crash on a damaged one.
std::optional<Bytes> ReadBinary(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  const Bytes content(std::istreambuf_iterator<char>(in), {});
  if (content.size() <= SHA256_DIGEST_LENGTH) return std::nullopt;
  const auto split = content.begin() + SHA256_DIGEST_LENGTH;
  const Bytes binary(split, content.end());
  return Sha256(binary) == Bytes(content.begin(), split) ? std::optional(binary) : std::nullopt;
}

// Through a rename, since the device processes of one host all start together.
void WriteBinary(const fs::path& file, const Bytes& binary) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  const fs::path draft = fmt::format("{}.{}", file.string(), getpid());
  {
    std::ofstream out(draft, std::ios::binary);
    std::ranges::copy(Sha256(binary), std::ostreambuf_iterator(out));
    std::ranges::copy(binary, std::ostreambuf_iterator(out));
  }
  fs::rename(draft, file, ignored);
}

}  // namespace

StatusOr<cl::Program> BuildProgram(const cl::Context& context, const cl::Device& device, const std::string& source,
                                   const std::string& options) {
  const std::optional<fs::path> file = CacheFile(device, source, options);
  if (const auto binary = file ? ReadBinary(*file) : std::nullopt) {
    cl::Program cached(context, {device}, {*binary});
    if (cached.build(options.c_str()) == CL_SUCCESS) return cached;
  }
  cl::Program program(context, source);
  if (const cl_int error = program.build(options.c_str()); error != CL_SUCCESS) {
    return Failure("OpenCL error {} while compiling: {}", error,
                   Printable(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), 1000));
  }
  if (const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>(); file && !binaries.empty()) {
    WriteBinary(*file, binaries.front());
  }
  return program;
}

}  // namespace adit::opencl
