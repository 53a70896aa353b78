"""Reading files and preparing examples. Rows are examples; pixels are row-major."""
