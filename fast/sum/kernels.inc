// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(sum, sum_columns, SumPlan, avx2)
SAMEBITS_KERNEL(sum, sum_rows, SumPlan, avx2)
SAMEBITS_KERNEL(sum, sum_runs, SumPlan, avx2)
SAMEBITS_KERNEL(sum, sum_streams, SumPlan, avx512)
SAMEBITS_KERNEL(sum, sum_lanes, SumPlan, avx2)
SAMEBITS_KERNEL(sum, sum_segments, SegmentPlan, avx2)
