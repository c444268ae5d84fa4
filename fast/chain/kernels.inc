// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(chain, chain_elements, ChainPlan, avx512)
SAMEBITS_KERNEL(chain, max_pool_channels, ChannelsPoolPlan, avx512)
SAMEBITS_KERNEL(chain, depthwise_channels, DepthwisePlan, avx512)
