// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(cross_entropy, cross_entropy_rows, CrossEntropyPlan, avx512)
SAMEBITS_KERNEL(sgd_step, sgd_elements, SgdPlan, avx512)
SAMEBITS_KERNEL(random_uniform, uniform_elements, UniformPlan, avx512)
