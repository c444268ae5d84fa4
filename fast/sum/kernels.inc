// This directory's rows of the kernel table.
SAMEBITS_KERNEL(sum, sum_columns, SumJob)
SAMEBITS_KERNEL(sum, sum_rows, SumJob)
SAMEBITS_KERNEL(sum, sum_runs, SumJob)
SAMEBITS_KERNEL(sum, sum_streams, SumJob)
SAMEBITS_KERNEL(sum, sum_lanes, SumJob)
SAMEBITS_KERNEL(sum, sum_segments, SegmentJob)
