// This directory's rows of the kernel table.
SAMEBITS_KERNEL(pool, pool_strips, PoolJob)
SAMEBITS_KERNEL(pool, pool_planes, PoolJob)
SAMEBITS_KERNEL(pool, pool_small_planes, PoolJob)
SAMEBITS_KERNEL(pool, pool_global, PoolJob)
SAMEBITS_KERNEL(pool_grad, pool_check_indices, IndexCheckJob)
SAMEBITS_KERNEL(pool_grad, pool_scatter, MaxPoolGradJob)
SAMEBITS_KERNEL(pool_grad, pool_spread, AvgPoolGradJob)
SAMEBITS_KERNEL(pool_grad, pool_spread_global, AvgPoolGradJob)
