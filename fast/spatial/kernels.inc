// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(resample, resample_axis, ResamplePlan, avx2)
