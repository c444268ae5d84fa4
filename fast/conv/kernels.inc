// This directory's rows of the kernel table.
SAMEBITS_KERNEL(conv2d, conv_packed, ConvJob)
SAMEBITS_KERNEL(conv2d, conv_direct, ConvJob)
SAMEBITS_KERNEL(conv2d, conv_depthwise, ConvJob)
SAMEBITS_KERNEL(conv2d, conv_few_rows, FewRowsJob)
SAMEBITS_KERNEL(conv2d, conv_pack_weights, PackJob)
