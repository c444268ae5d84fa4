// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(matmul, matmul_tiles, MatmulPlan, avx512)
SAMEBITS_KERNEL(matmul, matmul_shallow, MatmulPlan, avx512)
SAMEBITS_KERNEL(matmul, matmul_few_rows, MatmulPlan, avx512)
SAMEBITS_KERNEL(matmul, matmul_few_terms, MatmulPlan, avx512)
SAMEBITS_KERNEL(matmul, matmul_narrow, MatmulPlan, avx512)
