#pragma once

#include <filesystem>
#include <string>

#include "samebits/array.hpp"

// NumPy's .npy files, and digests. They are in the target `samebits::model`.
namespace samebits {

/// The array in a .npy file, in either byte order and either layout. Throws Error if the file cannot be read, is
/// damaged, or holds a type that is no DataType.
Array load_npy(const std::filesystem::path& path);

/// Writes what `numpy.save` would. The file appears whole or not at all. Throws Error if it cannot be written.
void save_npy(const std::filesystem::path& path, const ArrayView& array);

/// The SHA-256 of the elements, row-major and little-endian, in hexadecimal. The command and Python print the same.
std::string digest(const ArrayView& array);

}  // namespace samebits
