// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(reduce, reduce_rows, ReducePlan, avx512)
SAMEBITS_KERNEL(argmax, locate_in_rows, LocatePlan, avx2)
SAMEBITS_KERNEL(cumsum, running_totals, RunningPlan, avx2)
SAMEBITS_KERNEL(softmax, softmax_rows, SoftmaxPlan, avx512)
SAMEBITS_KERNEL(normalize, normalize_rows, NormalizePlan, avx512)
