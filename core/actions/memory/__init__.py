"""Reading and managing what characters remember."""
