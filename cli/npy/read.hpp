#pragma once

#include <memory>
#include <string>

#include "samebits/tensor.hpp"

namespace samebits::cli {

// A file's array as row-major float32: the mapped file itself if that is what it holds, or else a converted copy.
struct InputArray {
  std::shared_ptr<const float> values;
  Shape shape;

  ConstView view() const { return {values.get(), shape}; }
  // Brings a mapped file into memory, so that a timed computation does not wait for the disk.
  void touch_pages() const;
};

// Reads a .npy file, a pipe, or standard input for "-". Without `cast`, it refuses other types than float32.
InputArray read_npy(const std::string& path, bool cast);

}  // namespace samebits::cli
