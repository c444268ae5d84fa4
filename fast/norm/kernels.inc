// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
// With 16 lanes, 1 x 64 x 56 x 56 takes 30% longer (Zen 4).
SAMEBITS_KERNEL(batch_norm, batch_norm_planes, NormPlan, avx2)
SAMEBITS_KERNEL(batch_norm, batch_norm_channels, NormPlan, avx2)
