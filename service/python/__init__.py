"""The Python interface: the functions and objects that `import ciphe` offers."""
