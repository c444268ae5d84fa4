// This directory's rows of the kernel table.
SAMEBITS_KERNEL(bias_grad, bias_grad_runs, BiasJob)
SAMEBITS_KERNEL(bias_grad, bias_grad_channels, BiasJob)
SAMEBITS_KERNEL(bias_grad, bias_grad_rows, BiasJob)
SAMEBITS_KERNEL(weight_grad, weight_grad_outputs, WeightJob, avx512)
SAMEBITS_KERNEL(weight_grad, weight_grad_few_outputs, WeightJob)
SAMEBITS_KERNEL(weight_grad, weight_grad_planes, WeightJob)
SAMEBITS_KERNEL(weight_grad, weight_grad_rows, OuterProductJob, avx512)
SAMEBITS_KERNEL(merge_partials, merge_subtrees, MergeJob)
