// Functions of one float, and `pow`. Their steps are in docs/functions.md.
#pragma once

#include <cstdint>

namespace samebits::reference {

float exponential(float x);
float logarithm(float x);

float abs_of(float x);
float ceil_of(float x);
float cos_of(float x);
float erf_of(float x);
float erfc_of(float x);
float erfinv_of(float x);
float exp2_of(float x);
float expm1_of(float x);
float floor_of(float x);
float gelu_of(float x);
float log10_of(float x);
float log1p_of(float x);
float log2_of(float x);
float neg_of(float x);
float round_of(float x);
float sigmoid_of(float x);
float sign_of(float x);
float silu_of(float x);
float sin_of(float x);
float softplus_of(float x);
float tan_of(float x);
float tanh_of(float x);
float tanh_gelu_of(float x);
float trunc_of(float x);

float power(float base, float exponent);

// Toward zero, and to the nearer end of the range from beyond it. A NaN gives 0.
std::int64_t truncated(float x);

struct NamedFunction {
  const char* name;
  float (*function)(float);
};

inline constexpr NamedFunction kFunctions[] = {{"exp", exponential},
                                               {"log", logarithm},
                                               {"abs", abs_of},
                                               {"ceil", ceil_of},
                                               {"cos", cos_of},
                                               {"erf", erf_of},
                                               {"erfc", erfc_of},
                                               {"erfinv", erfinv_of},
                                               {"exp2", exp2_of},
                                               {"expm1", expm1_of},
                                               {"floor", floor_of},
                                               {"gelu", gelu_of},
                                               {"log10", log10_of},
                                               {"log1p", log1p_of},
                                               {"log2", log2_of},
                                               {"neg", neg_of},
                                               {"round", round_of},
                                               {"sigmoid", sigmoid_of},
                                               {"sign", sign_of},
                                               {"silu", silu_of},
                                               {"sin", sin_of},
                                               {"softplus", softplus_of},
                                               {"tan", tan_of},
                                               {"tanh", tanh_of},
                                               {"tanh_gelu", tanh_gelu_of},
                                               {"trunc", trunc_of}};

}  // namespace samebits::reference
