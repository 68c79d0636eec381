"""The commands: arguments and files. Heavy imports wait inside functions, so that `--help` is instant."""
