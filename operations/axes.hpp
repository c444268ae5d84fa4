// The attributes that name axes.
#pragma once

#include "operations/parameters.hpp"

namespace samebits::operations {

inline constexpr Attribute<Dims> kDim{{.name = "dim",
                                       .help = "The axes to reduce; negative ones count from the end",
                                       .if_absent = "all",
                                       .flag = "axes"}};
inline constexpr Attribute<bool> kKeepdim{
    {.name = "keepdim", .help = "Keep those axes, with extent 1", .fallback = false, .flag = "keepdims"}};
inline constexpr Attribute<std::int64_t> kAxis{
    {"dim", "The axis to work along; a negative one counts from the end", -1}};

}  // namespace samebits::operations
