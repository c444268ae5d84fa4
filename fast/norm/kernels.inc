// This directory's rows of the kernel table.
SAMEBITS_KERNEL(batch_norm, batch_norm_planes, NormJob)
SAMEBITS_KERNEL(batch_norm, batch_norm_channels, NormJob)
