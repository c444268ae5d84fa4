#include "graph/load/stored.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>

#include "graph/support/text.hpp"

namespace samebits::graph {
namespace {

namespace fs = std::filesystem;

template <class... Parts>
[[noreturn]] void refuse_tensor(const StoredTensor& tensor, const Parts&... parts) {
  refuse(ErrorCode::bad_file, "the weight ", named(tensor.name), parts...);
}

void require_count(const StoredTensor& tensor, std::int64_t found, std::int64_t needed, std::string_view unit) {
  if (found == needed) return;
  refuse_tensor(tensor, " has ", found, " ", unit, "; ", type_name(tensor.type), " ", Dims(tensor.shape), " needs ",
                needed);
}

bool lies_under(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// A cache of downloads makes both the model and its data links into another folder, so the folder that really holds
// the model counts as its own too.
fs::path external_path(const StoredTensor& tensor, const std::string& location, const fs::path& model) {
  const fs::path relative = fs::path(location).lexically_normal();
  const auto refuse_place = [&](std::string_view reason) {
    refuse_tensor(tensor, " lies in ", named(location), reason);
  };
  constexpr std::string_view kOutside = "; that is outside the model's folder";
  if (relative.empty() || location.find('\0') != std::string::npos) refuse_place("; that is no file name");
  if (relative.is_absolute() || *relative.begin() == "..") refuse_place(kOutside);
  std::error_code failure;
  const fs::path folder = fs::canonical(fs::absolute(model).parent_path(), failure);
  const fs::path real_folder = fs::canonical(model, failure).parent_path();
  const fs::path path = fs::canonical(folder / relative, failure);
  if (failure) refuse_place(", which cannot be opened: " + failure.message());
  if (folder.empty() || real_folder.empty() || !(lies_under(path, folder) || lies_under(path, real_folder))) {
    refuse_place(kOutside);
  }
  if (!fs::is_regular_file(path, failure)) refuse_place("; that is not a regular file");
  return path;
}

std::shared_ptr<std::string> read_external(const Builder& b, const StoredTensor& tensor, std::int64_t bytes,
                                           const std::optional<fs::path>& model) {
  std::map<std::string, std::string> fields = *tensor.external;
  const std::string& location = fields["location"];
  if (!model) refuse_tensor(tensor, " lies in the file ", named(location), "; load such a model by its path");
  const auto number = [&](const std::string& key, std::int64_t fallback) {
    const std::string& text = fields[key];
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), fallback);
    if (text.empty() || (failure == std::errc() && end == text.data() + text.size() && fallback >= 0)) return fallback;
    refuse_tensor(tensor, " has the ", key, " ", quote(text), "; it must be a number of bytes");
  };
  const std::int64_t offset = number("offset", 0);
  require_count(tensor, number("length", bytes), bytes, "bytes");
  std::ifstream file(external_path(tensor, location, *model), std::ios::binary | std::ios::ate);
  if (!file) refuse_tensor(tensor, " lies in ", named(location), ", which cannot be opened: ", std::strerror(errno));
  if (const std::int64_t size = file.tellg(); offset > size - bytes) {
    refuse_tensor(tensor, " needs ", bytes, " bytes from byte ", offset, " of ", named(location), ", which has ", size);
  }
  b.budget().require("the weight " + named(tensor.name), bytes);
  auto raw = std::make_shared<std::string>(bytes, '\0');
  if (!file.seekg(offset).read(raw->data(), bytes)) refuse_tensor(tensor, " could not be read from ", named(location));
  return raw;
}

}  // namespace

std::optional<DataType> data_type_of(int code) {
  if (code == kFloat32) return DataType::float32;
  if (code == kInt32) return DataType::int32;
  if (code == kInt64) return DataType::int64;
  return code == kBool ? std::optional(DataType::boolean) : std::nullopt;
}

std::string type_name(int code) {
  constexpr std::string_view kNames[] = {"sparse tensor",  "sequence, map or optional",
                                         "undefined",      "float32",
                                         "uint8",          "int8",
                                         "uint16",         "int16",
                                         "int32",          "int64",
                                         "string",         "bool",
                                         "float16",        "float64",
                                         "uint32",         "uint64",
                                         "complex64",      "complex128",
                                         "bfloat16",       "float8e4m3fn",
                                         "float8e4m3fnuz", "float8e5m2",
                                         "float8e5m2fnuz", "uint4",
                                         "int4",           "float4e2m1",
                                         "float8e8m0"};
  if (code < kSparse || code >= kSparse + std::ssize(kNames)) return "number " + std::to_string(code);
  return std::string(kNames[code - kSparse]);
}

Value load_tensor(const Builder& b, const StoredTensor& tensor, const std::optional<fs::path>& file) {
  if (tensor.shape.size() > kMaxRank)
    refuse_tensor(tensor, " has ", tensor.shape.size(), " axes; the limit is ", kMaxRank);
  const std::int64_t count = fast::count_elements("the weight " + named(tensor.name), tensor.shape);
  const DataType type = *data_type_of(tensor.type);
  const std::int64_t bytes = count * (type == DataType::int64 ? 8 : type == DataType::boolean ? 1 : 4);
  const std::shared_ptr<std::string> raw = tensor.external ? read_external(b, tensor, bytes, file) : tensor.raw;
  if (raw) {
    require_count(tensor, std::ssize(*raw), bytes, "bytes");
  } else {
    require_count(tensor, type == DataType::float32 ? std::ssize(tensor.floats) : std::ssize(tensor.integers), count,
                  "elements");
  }
  if (type == DataType::boolean) {
    return b.generate<bool>(tensor.shape, [&](std::int64_t i) { return (raw ? (*raw)[i] : tensor.integers[i]) != 0; });
  }
  if (type == DataType::int32) {
    Value wide = b.generate<std::int64_t>(tensor.shape, [&](std::int64_t i) {
      auto number = raw ? 0 : static_cast<std::int32_t>(tensor.integers[i]);
      if (raw) std::memcpy(&number, raw->data() + 4 * i, 4);
      return number;
    });
    wide.type = type;
    return wide;
  }
  // Weights stay where the reader put them, so that a model is in memory only once.
  if (raw && reinterpret_cast<std::uintptr_t>(raw->data()) % alignof(std::int64_t) == 0) {
    b.budget().require("the weight " + named(tensor.name), bytes);
    return whole_of(std::make_shared<Buffer>(Buffer{bytes, b.budget().hold(bytes, {raw, raw->data()})}), type,
                    tensor.shape);
  }
  const Value value = b.allocate(type, tensor.shape);
  const void* const listed = value.is_float() ? static_cast<const void*>(tensor.floats.data()) : tensor.integers.data();
  if (bytes > 0) std::memcpy(value.data<void>(), raw ? raw->data() : listed, bytes);
  return value;
}

}  // namespace samebits::graph
