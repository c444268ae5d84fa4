// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(permute, permute_transpose, PermutePlan, avx2)
SAMEBITS_KERNEL(permute, permute_cells, PermutePlan, avx2)
SAMEBITS_KERNEL(permute, permute_gather, PermutePlan, avx2)
SAMEBITS_KERNEL(permute, permute_shuffle, PermutePlan, avx512)
