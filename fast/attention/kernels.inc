// This family's rows of the kernel table: operation, kernel, plan, and the widest target that it is built for.
SAMEBITS_KERNEL(attention, attention_queries, AttentionPlan, avx512)
