// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(pool, pool_strips, PoolJob, avx2)
SAMEBITS_KERNEL(pool, pool_planes, PoolJob, avx2)
SAMEBITS_KERNEL(pool, pool_small_planes, PoolJob, avx2)
SAMEBITS_KERNEL(pool, pool_global, PoolJob, avx2)
SAMEBITS_KERNEL(pool_grad, pool_check_indices, IndexCheckJob, avx2)
SAMEBITS_KERNEL(pool_grad, pool_scatter, MaxPoolGradJob, avx2)
SAMEBITS_KERNEL(pool_grad, pool_spread, AvgPoolGradJob, avx2)
SAMEBITS_KERNEL(pool_grad, pool_spread_global, AvgPoolGradJob, avx2)
