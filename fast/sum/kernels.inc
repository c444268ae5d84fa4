// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(sum, sum_columns, SumJob, avx2)
SAMEBITS_KERNEL(sum, sum_rows, SumJob, avx2)
SAMEBITS_KERNEL(sum, sum_runs, SumJob, avx2)
SAMEBITS_KERNEL(sum, sum_streams, SumJob, avx2)
SAMEBITS_KERNEL(sum, sum_lanes, SumJob, avx2)
SAMEBITS_KERNEL(sum, sum_segments, SegmentJob, avx2)
