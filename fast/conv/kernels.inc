// This directory's rows of the kernel table.
SAMEBITS_KERNEL(conv2d, conv_packed, ConvJob, avx512)
SAMEBITS_KERNEL(conv2d, conv_direct, ConvJob, avx512)
SAMEBITS_KERNEL(conv2d, conv_depthwise, ConvJob, avx512)
SAMEBITS_KERNEL(conv2d, conv_few_rows, FewRowsJob)
SAMEBITS_KERNEL(conv2d, conv_pack_weights, PackJob)
