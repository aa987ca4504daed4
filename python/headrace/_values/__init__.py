"""What users give and get: checks, types, arrays and tensors. Nothing here reaches a store."""
