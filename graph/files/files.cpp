#include "samebits/files.hpp"

#include "graph/arrays.hpp"
#include "graph/files/output_file.hpp"
#include "graph/files/sha256.hpp"
#include "graph/npy/error.hpp"
#include "graph/npy/read.hpp"

namespace samebits {
namespace {

Array copy_of(const ArrayView& array) {
  return array.visit(
      []<class Element>(const BasicView<const Element>& view) { return Array(BasicTensor<Element>(view)); });
}

bool is_contiguous(const ArrayView& array) {
  return array.visit([](const auto& view) { return view.is_contiguous(); });
}

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  graph::NpyReader reader(path);
  const std::optional<DataType> type = reader.data_type();
  if (!type) {
    throw graph::FileError(reader.name() + " holds " + std::string(reader.type().name) +
                           "; it must hold float32, int32, int64 or bool");
  }
  const ArrayView view = reader.read_as(*type);
  reader.take_checksum();
  Array array = copy_of(view);
  reader.confirm_unchanged();
  return array;
}

void save_npy(const std::filesystem::path& path, const ArrayView& array) {
  if (!is_contiguous(array)) return save_npy(path, copy_of(array));
  graph::OutputFile file(path);
  file.write(graph::array_bytes(array));
  if (auto& replacement = file.replacement()) replacement->install();
}

std::string digest(const ArrayView& array) {
  return is_contiguous(array) ? graph::Sha256().add(graph::bytes_of(array)).finish() : digest(copy_of(array));
}

}  // namespace samebits
