// This directory's rows of the kernel table.
SAMEBITS_KERNEL(exp, exp_elements, ElementJob)
SAMEBITS_KERNEL(log, log_elements, ElementJob)
SAMEBITS_KERNEL(cross_entropy, cross_entropy_rows, CrossEntropyJob)
SAMEBITS_KERNEL(sgd_step, sgd_elements, SgdJob)
SAMEBITS_KERNEL(random_uniform, uniform_elements, UniformJob)
