samebits_add_properties(pool OPERATIONS pool pool_grad)
