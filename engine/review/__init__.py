"""What clerks are asked and what their answers mean. Pure logic, no I/O."""
