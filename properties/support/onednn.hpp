#pragma once

// One way to set up a primitive in oneDNN 2 and 3, for the tests and the benchmark. Version 2 first gathers an
// operation's arguments in a `desc`; version 3 has none, and takes the same arguments after the engine.

#include <oneapi/dnnl/dnnl.hpp>
#include <vector>

namespace samebits::onednn {

// The pooling whose arguments include a dilation.
#if DNNL_VERSION_MAJOR >= 3
using Pooling = dnnl::pooling_forward;
#else
using Pooling = dnnl::pooling_v2_forward;
#endif

inline const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

template <class Primitive>
typename Primitive::primitive_desc describe(const auto&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
  return {cpu(), arguments...};
#else
  return {typename Primitive::desc(arguments...), cpu()};
#endif
}

// A gradient is described with the help of its forward pass.
template <class Primitive>
typename Primitive::primitive_desc describe_backward(const auto& forward, const auto&... arguments) {
#if DNNL_VERSION_MAJOR >= 3
  return {cpu(), arguments..., forward};
#else
  return {typename Primitive::desc(arguments...), cpu(), forward};
#endif
}

inline dnnl::memory::desc row_major(const dnnl::memory::dims& shape) {
  dnnl::memory::dims strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return {shape, dnnl::memory::data_type::f32, strides};
}

// Runs a primitive once. Each argument is a role, such as DNNL_ARG_SRC, and floats in the layout that was described.
inline void run(const dnnl::primitive_desc_base& description,
                const std::vector<std::pair<int, const float*>>& arguments) {
  std::unordered_map<int, dnnl::memory> memories;
  for (const auto& [role, data] : arguments) {
    memories[role] = {description.query_md(dnnl::query::exec_arg_md, role), cpu(), const_cast<float*>(data)};
  }
  dnnl::stream stream(cpu());
  dnnl::primitive(description.get()).execute(stream, memories);
  stream.wait();
}

}  // namespace samebits::onednn
