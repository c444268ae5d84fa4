// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(bias_grad, bias_grad_runs, BiasPlan, avx2)
SAMEBITS_KERNEL(bias_grad, bias_grad_channels, BiasPlan, avx2)
SAMEBITS_KERNEL(bias_grad, bias_grad_rows, BiasPlan, avx2)
SAMEBITS_KERNEL(weight_grad, weight_grad_outputs, WeightGradPlan, avx512)
SAMEBITS_KERNEL(weight_grad, weight_grad_few_outputs, WeightGradPlan, avx2)
SAMEBITS_KERNEL(weight_grad, weight_grad_planes, WeightGradPlan, avx2)
SAMEBITS_KERNEL(weight_grad, weight_grad_rows, OuterProductPlan, avx512)
SAMEBITS_KERNEL(merge_partials, merge_subtrees, MergePlan, avx2)
