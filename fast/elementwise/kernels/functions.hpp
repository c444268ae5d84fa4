#pragma once

// The functions of one float that work on its bits, and `pow`. As in exp_log.hpp, every lane takes the reference's
// steps. Those that networks spend time in are in binary32, which has twice the lanes.

#include "fast/elementwise/kernels/exp_log.hpp"
#include "fast/simd/binary64.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

SAMEBITS_INLINE Floats abs_of(Floats x) { return from_bits(bits_of(x) & INT32_MAX); }
SAMEBITS_INLINE Floats neg_of(Floats x) { return from_bits(bits_of(x) ^ INT32_MIN); }
SAMEBITS_INLINE Floats with_sign_of(Floats x, Floats value) {
  return from_bits(bits_of(abs_of(value)) | (bits_of(x) & INT32_MIN));
}
SAMEBITS_INLINE Floats one_where(Ints mask) { return from_bits(mask & bits_of(1.0F)); }

SAMEBITS_INLINE Floats sign_of(Floats x) { return sub(one_where(is_greater(x, 0.0F)), one_where(is_less(x, 0.0F))); }

SAMEBITS_INLINE Floats round_of(Floats x) {
  const Floats size = abs_of(x);
  return select(is_less(size, 0x1p23F), with_sign_of(x, sub(add(size, 0x1p23F), 0x1p23F)), x);
}
SAMEBITS_INLINE Floats floor_of(Floats x) { return sub(round_of(x), one_where(is_greater(round_of(x), x))); }
SAMEBITS_INLINE Floats ceil_of(Floats x) { return neg_of(floor_of(neg_of(x))); }
SAMEBITS_INLINE Floats trunc_of(Floats x) { return with_sign_of(x, floor_of(abs_of(x))); }

SAMEBITS_INLINE Floats tanh_of(Floats x) {
  const Floats a = lesser_of(broadcast(10.0F), abs_of(x)), z = mul(a, a);
  const Floats series =
      polynomial(z, -0x1.769df8p-8F, 0x1.525328p-6F, -0x1.b8439ap-5F, 0x1.110762p-3F, -0x1.555534p-2F);
  const Exponential e(add(a, a));
  const Floats large = sub(1.0F, div(2.0F, add(mul(add(1.0F, e.rest), power_of_two(e.n)), 1.0F)));
  return with_sign_of(x, select(is_less(a, 0.625F), add(a, mul(a, mul(z, series))), large));
}

// `numerator / (1 + e^-x)`. The larger of 1 and 2^n is taken out of the sum, which is then rounded only once.
SAMEBITS_INLINE Floats over_logistic_sum(Floats numerator, Floats x) {
  const Exponential e(between(-110.0F, 110.0F, neg_of(x)));
  const Floats small = power_of_two(greater_of(from_bits(bits_of(e.n) | INT32_MIN), broadcast(-60.0F)));
  const Floats high = add(1.0F, small), low = sub(small, sub(high, 1.0F));
  const Floats sum = add(high, add(select(is_less(e.n, 0.0F), mul(small, e.rest), e.rest), low));
  return times_power_of_two(div(numerator, sum), lesser_of(neg_of(e.n), Floats{}));
}

SAMEBITS_INLINE Floats sigmoid_of(Floats x) { return over_logistic_sum(broadcast(1.0F), x); }
SAMEBITS_INLINE Floats silu_of(Floats x) { return over_logistic_sum(greater_of(broadcast(-110.0F), x), x); }

SAMEBITS_INLINE Floats gelu_of(Floats x) {
  // A column for each interval of `a`: its middle, the exact head, and the coefficients from the highest power down.
  static constexpr float kTable[8][16] = {
      {0x1p-2F, 0x1.8p-1F, 0x1.4p+0F, 0x1.cp+0F, 0x1.4p+1F, 0x1.cp+1F, 0x1.2p+2F, 0x1.6p+2F, 0x1.cp+2F, 0x1.2p+3F,
       0x1.6p+3F, 0x1.ap+3F, 0x1.dp+3F},
      {-0x1.c37cp-1F, -0x1.3404p+0F, -0x1.7764p+0F, -0x1.afa8p+0F, -0x1.f4e6p+0F, -0x1.1edbp+1F, -0x1.3bd4p+1F,
       -0x1.53c3p+1F, -0x1.7131p+1F, -0x1.9067p+1F, -0x1.a997p+1F, -0x1.beafp+1F, -0x1.cc84p+1F},
      {-0x1.ae1ffep-13F, -0x1.a96142p-12F, -0x1.8b69a6p-12F, -0x1.287a2cp-12F, -0x1.6152b4p-13F, -0x1.42b05p-14F,
       -0x1.301e96p-15F, -0x1.2a9b76p-16F, -0x1.df56bap-18F, -0x1.48a688p-19F, -0x1.0a4c3cp-20F, -0x1.ed0556p-22F,
       -0x1.d1e078p-23F},
      {0x1.307d5cp-8F, 0x1.f35bd4p-9F, 0x1.703c12p-9F, 0x1.02fb5ap-9F, 0x1.2b9fa2p-10F, 0x1.24ca9ap-11F,
       0x1.2f16f4p-12F, 0x1.4e9032p-13F, 0x1.35a9a8p-14F, 0x1.0135c2p-15F, 0x1.ed9facp-17F, 0x1.078e42p-17F,
       0x1.5a8226p-18F},
      {-0x1.02c9bap-5F, -0x1.798b14p-6F, -0x1.0d5454p-6F, -0x1.7f445cp-7F, -0x1.d454c4p-8F, -0x1.00b0a6p-8F,
       -0x1.2d5b46p-9F, -0x1.7894eap-10F, -0x1.99a49ep-11F, -0x1.a1cb0cp-12F, -0x1.ddf2fep-13F, -0x1.2920f4p-13F,
       -0x1.b1f616p-14F},
      {0x1.3ff39ap-3F, 0x1.d8f336p-4F, 0x1.60b19ap-4F, 0x1.0b1e6ap-4F, 0x1.6c6e42p-5F, 0x1.d263bep-6F, 0x1.3df672p-6F,
       0x1.c87c46p-7F, 0x1.2b30c8p-7F, 0x1.794f32p-8F, 0x1.023b5p-8F, 0x1.76a854p-9F, 0x1.2f255cp-9F},
      {-0x1.6d56f2p-1F, -0x1.285596p-1F, -0x1.ea4ee8p-2F, -0x1.9d700cp-2F, -0x1.4a7d9ep-2F, -0x1.016cb6p-2F,
       -0x1.a27272p-3F, -0x1.5f0c5ep-3F, -0x1.19b186p-3F, -0x1.bc82bap-4F, -0x1.6e72e2p-4F, -0x1.377436p-4F,
       -0x1.17db7ep-4F},
      {-0x1.a9dd06p-18F, -0x1.993138p-17F, -0x1.95e1d6p-18F, 0x1.35bdaap-17F, -0x1.cd375ap-17F, -0x1.d2aa98p-18F,
       -0x1.a3aa5ep-17F, 0x1.9534c8p-17F, 0x1.9c6366p-22F, -0x1.85009ep-18F, -0x1.c2e764p-17F, -0x1.26e03ap-18F,
       -0x1.49f96cp-17F}};
  const Floats a = lesser_of(abs_of(x), broadcast(15.0F));
  const Ints interval = (bits_of(add(a, 2.0F)) >> 21) & 15;
  const auto row = [&](int number) SAMEBITS_INLINED { return look_up(kTable[number], interval); };
  const Floats series = polynomial(sub(a, row(0)), row(2), row(3), row(4), row(5), row(6), row(7));
  const Floats short_a = sub(add(a, 0x1.8p16F), 0x1.8p16F);
  const Exponential e(sub(row(1), mul(0.5F, mul(short_a, short_a))),
                      sub(series, mul(mul(0.5F, sub(a, short_a)), add(a, short_a))));
  const Floats tail = times_power_of_two(add(a, mul(a, e.rest)), e.n);
  return sub(select(is_less(x, 0.0F), broadcast(-0.0F), x), tail);
}

SAMEBITS_INLINE Floats cos_of(Floats x) { return binary64::on_floats<binary64::cos>(x); }
SAMEBITS_INLINE Floats erf_of(Floats x) { return binary64::on_floats<binary64::erf>(x); }
SAMEBITS_INLINE Floats erfc_of(Floats x) { return binary64::on_floats<binary64::erfc>(x); }
SAMEBITS_INLINE Floats erfinv_of(Floats x) { return binary64::on_floats<binary64::erfinv>(x); }
SAMEBITS_INLINE Floats exp2_of(Floats x) { return binary64::on_floats<binary64::exp2>(x); }
SAMEBITS_INLINE Floats expm1_of(Floats x) { return binary64::on_floats<binary64::expm1>(x); }
SAMEBITS_INLINE Floats log10_of(Floats x) { return binary64::on_floats<binary64::log10>(x); }
SAMEBITS_INLINE Floats log1p_of(Floats x) { return binary64::on_floats<binary64::log1p>(x); }
SAMEBITS_INLINE Floats log2_of(Floats x) { return binary64::on_floats<binary64::log2>(x); }
SAMEBITS_INLINE Floats sin_of(Floats x) { return binary64::on_floats<binary64::sin>(x); }
SAMEBITS_INLINE Floats softplus_of(Floats x) { return binary64::on_floats<binary64::softplus>(x); }
SAMEBITS_INLINE Floats tan_of(Floats x) { return binary64::on_floats<binary64::tan>(x); }
SAMEBITS_INLINE Floats tanh_gelu_of(Floats x) { return binary64::on_floats<binary64::tanh_gelu>(x); }
SAMEBITS_INLINE Floats pow_of(Floats x, Floats y) { return binary64::on_floats<binary64::pow>(x, y); }

}  // namespace
SAMEBITS_TARGET_END
