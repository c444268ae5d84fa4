// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(exp, exp_elements, ElementJob, avx2)
SAMEBITS_KERNEL(log, log_elements, ElementJob, avx2)
SAMEBITS_KERNEL(cross_entropy, cross_entropy_rows, CrossEntropyJob, avx2)
SAMEBITS_KERNEL(sgd_step, sgd_elements, SgdJob, avx2)
SAMEBITS_KERNEL(random_uniform, uniform_elements, UniformJob, avx2)
