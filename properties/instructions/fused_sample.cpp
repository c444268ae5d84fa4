// Compiled so that these two operations become one instruction.
float multiply_and_add(float a, float b, float c) { return a * b + c; }
