samebits_add_properties(conv OPERATIONS conv2d)
