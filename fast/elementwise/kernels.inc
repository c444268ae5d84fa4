// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(exp, exp_elements, MapPlan, avx512)
SAMEBITS_KERNEL(log, log_elements, MapPlan, avx512)
SAMEBITS_KERNEL(relu, relu_elements, MapPlan, avx512)
