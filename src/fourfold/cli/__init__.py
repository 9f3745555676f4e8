"""The commands. They translate flags, and import the numerical code only when they run."""
