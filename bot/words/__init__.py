"""How results and errors are put for people, where several front ends show the same."""
