"""Whether code uses a store. `signs` is the vocabulary, and the others ask of files and tests."""
