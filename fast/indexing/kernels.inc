// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(scatter, scatter_lines, ScatterPlan, avx2)
SAMEBITS_KERNEL(sort, sort_lines, SortPlan, portable)
