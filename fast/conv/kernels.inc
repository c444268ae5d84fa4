// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(conv2d, conv_packed, ConvPlan, avx512)
SAMEBITS_KERNEL(conv2d, conv_direct, ConvPlan, avx512)
SAMEBITS_KERNEL(conv2d, conv_depthwise, ConvPlan, avx512)
SAMEBITS_KERNEL(conv2d, conv_exchange, ExchangePlan, avx2)
SAMEBITS_KERNEL(conv2d, conv_cells, CellsPlan, avx512)
SAMEBITS_KERNEL(conv2d, conv_pack_weights, PackWeightsPlan, avx512)
