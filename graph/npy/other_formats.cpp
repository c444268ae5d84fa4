#include "graph/npy/other_formats.hpp"

#include <algorithm>

#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

struct Format {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::string_view kFromText = "convert it: numpy.save('x.npy', numpy.loadtxt(FILE, dtype=numpy.float32))";
constexpr std::string_view kFromArray = "load it in Python and save one array with numpy.save";

constexpr Format kFormats[] = {
    {"PK", "is a .npz (zip) archive; unzip it and name one of the .npy files inside"},
    {"\x1f\x8b", "is compressed with gzip; unpack it, or pipe it in: zcat FILE | samebits ... -"},
    {"\xfd\x37zXZ", "is compressed with xz; unpack it, or pipe it in: xzcat FILE | samebits ... -"},
    {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it, or pipe it in: zstdcat FILE | samebits ... -"},
    {"\x89HDF", "is an HDF5 file; read one dataset with h5py and save it with numpy.save"},
    {"\x89PNG", "is a PNG image; decode it to an array and save that with numpy.save"},
    {"\xff\xd8\xff", "is a JPEG image; decode it to an array and save that with numpy.save"},
    {"version https://git-lfs", "is a Git LFS pointer; fetch the file itself with git lfs pull"},
};

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool is_text(std::string_view start) {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) return true;
  return std::all_of(start.begin(), start.end(),
                     [](unsigned char byte) { return byte >= ' ' || byte == '\t' || byte == '\n' || byte == '\r'; });
}

}  // namespace

std::string describe_other_format(std::string_view start) {
  if (start.empty()) return "is empty; save an array to it with numpy.save";
  if (start.starts_with("PK") && contains(start, "data.pkl")) {
    return "is a PyTorch checkpoint; " + std::string(kFromArray);
  }
  for (const Format& format : kFormats) {
    const bool only_looks_like_zip = format.magic == "PK" && is_text(start);
    if (start.starts_with(format.magic) && !only_looks_like_zip) return std::string(format.advice);
  }
  if (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) {
    return "is a Python pickle; " + std::string(kFromArray);
  }
  if (start.find("{\"") == 8 && contains(start, "\"dtype\""))
    return "is a safetensors file; " + std::string(kFromArray);
  if (is_text(start)) {
    return "is a text file, starting " + quote(start.substr(0, start.find_first_of("\r\n"))) + "; " +
           std::string(kFromText);
  }
  return "is not a .npy file: it starts " + quote(start.substr(0, 8)) +
         "; for raw floats, use numpy.save('x.npy', numpy.fromfile(FILE, numpy.float32))";
}

}  // namespace samebits::graph
