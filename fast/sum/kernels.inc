// This directory's rows of the kernel table.
