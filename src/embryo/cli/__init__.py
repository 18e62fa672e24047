"""The commands: argument parsing and printing only.

They import most of the package inside functions, so that --help and refusals need not wait for it.
"""
