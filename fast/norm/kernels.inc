// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(batch_norm, batch_norm_planes, NormPlan, avx512)
SAMEBITS_KERNEL(batch_norm, batch_norm_channels, NormPlan, avx512)
