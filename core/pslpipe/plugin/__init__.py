"""How components are declared, found and configured."""
