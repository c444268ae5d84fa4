// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
// With 16 lanes, a step of 16384 elements takes 30% longer (Zen 4).
SAMEBITS_KERNEL(sgd_step, sgd_elements, SgdPlan, avx2)
SAMEBITS_KERNEL(cross_entropy, cross_entropy_short_rows, CrossEntropyPlan, avx2)
SAMEBITS_KERNEL(cross_entropy, cross_entropy_rows, CrossEntropyPlan, avx512)
SAMEBITS_KERNEL(random_uniform, uniform_elements, UniformPlan, avx512)
