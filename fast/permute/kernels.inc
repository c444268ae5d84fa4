// This directory's rows of the kernel table.
SAMEBITS_KERNEL(permute, permute_transpose, PermuteJob)
SAMEBITS_KERNEL(permute, permute_cells, PermuteJob)
SAMEBITS_KERNEL(permute, permute_gather, PermuteJob)
