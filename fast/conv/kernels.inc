// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(conv2d, conv_packed, ConvJob, avx512)
SAMEBITS_KERNEL(conv2d, conv_direct, ConvJob, avx512)
SAMEBITS_KERNEL(conv2d, conv_depthwise, ConvJob, avx512)
SAMEBITS_KERNEL(conv2d, conv_few_rows, FewRowsJob, avx2)
SAMEBITS_KERNEL(conv2d, conv_pack_weights, PackJob, avx2)
