"""The built-in plugins: one folder a family, one file a component. They use only the public `pslpipe` module."""
