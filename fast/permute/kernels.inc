// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(permute, permute_transpose, PermuteJob, avx2)
SAMEBITS_KERNEL(permute, permute_cells, PermuteJob, avx2)
SAMEBITS_KERNEL(permute, permute_gather, PermuteJob, avx2)
