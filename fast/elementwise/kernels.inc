// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(exp, exp_elements, MapPlan, avx512)
SAMEBITS_KERNEL(log, log_elements, MapPlan, avx512)
SAMEBITS_KERNEL(relu, relu_elements, MapPlan, avx512)
SAMEBITS_KERNEL(elementwise, unary_elements, MapPlan, avx512)
SAMEBITS_KERNEL(elementwise, binary_elements, MapPlan, avx512)
SAMEBITS_KERNEL(where, where_elements, MapPlan, avx512)
SAMEBITS_KERNEL(compare, compare_elements, MapPlan, avx512)
SAMEBITS_KERNEL(cast, cast_elements, MapPlan, portable)
